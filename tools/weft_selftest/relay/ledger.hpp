// The memory that weft_selftest shares with its ranks: what to test, and what each entry of each
// component has done. It outlives a rank that crashes or hangs, and needs no component to work.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

namespace weft::selftest {

/// Starts empty, and cuts off what does not fit.
template <std::size_t capacity>
class Text {
 public:
  void set(std::string_view text) { characters_[text.copy(characters_.data(), capacity)] = '\0'; }
  const char* c_str() const { return characters_.data(); }
  std::string_view view() const { return c_str(); }

 private:
  std::array<char, capacity + 1> characters_{};
};

/// One entry of one component, summed over all ranks.
struct Tally {
  Text<39> name;
  /// The entry that must succeed before the core can call this one, if any.
  Text<39> after;
  bool offered = false;
  /// Unless it succeeds, another component does all the work.
  bool vital = false;
  /// The interface requires the entry, but the component serves nothing that it applies to.
  std::atomic<bool> needless = false;

  std::atomic<std::uint64_t> served = 0;
  std::atomic<std::uint64_t> declined = 0;
  std::atomic<std::uint64_t> failed = 0;
  std::atomic<int> inside = 0;  ///< Calls that have not returned.
  std::atomic<int> owed = 0;    ///< Completions that have not been called.

  /// The first reason that was given for declining or failing.
  Text<299> reason;
  std::atomic<bool> has_reason = false;

  void give_reason(std::string_view text) {
    if (!has_reason.exchange(true)) {
      reason.set(text);
    }
  }
};

/// One component. Every rank lists its entries in the same order.
struct Page {
  using Tallies = std::array<Tally, 80>;

  Text<15> framework;
  Text<255> name;
  Tallies tallies;

  std::string title() const { return std::string(framework.view()) + ' ' + name.c_str(); }
};

/// How ranks tell each other things with no help from a btl.
struct Signals {
  struct Address {
    std::size_t size = 0;
    std::array<std::byte, 64 << 10> bytes;
  };

  static constexpr int nobody = -2;

  std::atomic<int> step = 0;
  std::atomic<int> arrivals = 0;
  /// The page of the first component to be blamed in this job, or `Ledger::no_subject`.
  std::atomic<int> culprit = nobody;
  /// The verdict of a check after which the job cannot end well.
  std::atomic<bool> passed = false;
  std::array<Address, 2> addresses;
};

struct Ledger {
  static constexpr std::size_t most_components = 24;
  static constexpr int no_subject = -1;

  std::array<Page, most_components> pages;
  /// The page of the component that the job is to test, which goes before all others.
  int subject = no_subject;
  /// The seconds after which the job counts as hung.
  int timeout = 0;
  Text<4095> folder;  ///< For files.
  Signals signals;

  /// Makes a ledger with no name, and says by which path this process's ranks can open it.
  static Ledger& create(std::string& path);
  static Ledger& open(const std::string& path);
};

}  // namespace weft::selftest
