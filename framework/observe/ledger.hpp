// A ledger: where a profiled rank counts its calls. It lies in the board's file, so it outlives the
// rank, and has a fixed size. It starts as zeros, of which only the touched pages take memory.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "observe/records.hpp"
#include "system/ticks.hpp"

namespace weft {

/// One writer appends, and any process may read.
template <class Item, std::uint32_t capacity>
class SharedList {
 public:
  std::uint32_t size() const { return std::min(size_.load(std::memory_order_acquire), capacity); }
  std::uint32_t room() const { return capacity - size(); }
  /// There must be room. Returns the index of the first.
  std::uint32_t add(std::span<const Item> items) {
    const std::uint32_t first = size();
    std::ranges::copy(items, items_.begin() + first);
    size_.store(first + items.size(), std::memory_order_release);
    return first;
  }
  std::uint32_t add(const Item& item) { return add({&item, 1}); }
  Item& operator[](std::uint32_t index) { return items_[index]; }
  std::span<const Item> all() const { return {items_.data(), size()}; }

 private:
  std::atomic<std::uint32_t> size_;
  std::array<Item, capacity> items_;
};

/// The processes on which a call's end depended: a rank of this job, or a communicator's members.
struct Dependence {
  static constexpr std::int32_t nobody = -1;

  std::int32_t peer = nobody;
  std::int32_t party_ranks = 0;
  std::uint64_t party = 0;

  bool operator==(const Dependence&) const = default;
};

struct Ledger {
  /// A part of `Ledger::text`.
  struct Text {
    std::uint32_t start = 0;
    std::uint32_t size = 0;

    bool operator==(const Text&) const = default;
  };

  /// An MPI function, and where it is called from, if that is known.
  struct Place {
    FixedText<48> call{};
    /// In machine code: the file, the bytes of its build id, and the call's address in it.
    Text module{};
    Text build_id{};
    std::uint64_t offset = 0;
    /// In Python.
    Text file{};
    Text function{};
    std::int32_t line = 0;
  };

  struct Tally {
    std::uint32_t place = 0;
    /// Tests and probes that found nothing.
    bool in_vain = false;
    Dependence dependence{};
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    Ticks ticks = 0;
    Ticks ticks_before = 0;
  };

  /// A call that has yet to return.
  struct OpenCall {
    std::uint32_t place = 0;
    Dependence dependence{};
    Ticks start = 0;
    Ticks ticks_before = 0;
    /// Spent in the calls that its callbacks have made.
    Ticks ticks_nested = 0;
  };

  struct Thread {
    std::atomic<bool> taken;
    std::uint32_t depth;
    std::array<OpenCall, 4> calls;
  };

  struct Transport {
    FixedText<64> name{};
    std::int32_t peers = 0;
    std::uint64_t frames = 0;
    std::uint64_t bytes = 0;
    std::int32_t detours = 0;
  };

  struct Event {
    std::uint16_t tally;
    std::uint16_t thread;
    Ticks start;
    Ticks end;
    std::uint64_t bytes;
  };

  struct Flow {
    std::uint64_t messages;
    std::uint64_t bytes;
  };

  /// More than there are functions. Each has room for a place with no site, and each place for two
  /// tallies with no dependence, so the sums stay exact when the rest is full.
  static constexpr std::uint32_t functions = 1024;
  static constexpr std::uint32_t most_places = 4096 + functions;
  static constexpr std::uint32_t most_tallies = 8192 + 2 * most_places;
  static constexpr std::uint32_t most_events = 1 << 16;

  /// With the flows that follow it: one for each rank of the job, and one for all other processes.
  static constexpr std::size_t size_for(int ranks) {
    constexpr std::size_t largest_page = 1 << 16;
    return ((sizeof(Ledger) + (ranks + 1) * sizeof(Flow)) / largest_page + 1) * largest_page;
  }
  std::span<Flow> flows() { return {reinterpret_cast<Flow*>(this + 1), ranks + std::size_t{1}}; }
  std::span<const Flow> flows() const { return const_cast<Ledger&>(*this).flows(); }

  /// Where the event of that number lies. The first half of them stay, and the rest are a ring.
  std::size_t slot_of_event(std::uint64_t number) const {
    const std::uint32_t half = event_limit / 2;
    return number < half ? number : half + (number & (half - 1));
  }

  std::int32_t rank;
  std::int32_t ranks;
  Text host;
  Text program;
  Ticker ticker;
  Ticks started;
  /// That moment by the monotonic clock, and by the calendar's.
  Nanoseconds started_monotonic;
  Nanoseconds started_calendar;
  /// 0 while the rank has MPI running.
  Ticks finalized;
  /// MPI_Abort takes no gate, so it leaves only this.
  std::atomic<bool> aborted;

  /// How many threads are in MPI, since when there has been one, and for how long before that.
  std::int32_t threads_inside;
  Ticks inside_since;
  Ticks ticks_inside;
  /// A power of two; 0 without a trace.
  std::uint32_t event_limit;
  std::uint64_t event_count;
  std::int32_t threads_seen;

  /// Counts the messages of the flows by `std::bit_width` of their bytes.
  std::array<std::uint64_t, 64> sizes;
  std::array<Transport, 8> transports;
  std::array<Thread, 1024> threads;
  SharedList<Place, most_places> places;
  SharedList<Tally, most_tallies> tallies;
  SharedList<char, 1 << 18> text;
  std::array<Event, most_events> events;
};

}  // namespace weft
