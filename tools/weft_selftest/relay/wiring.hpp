// Replacing the entries of a component's table with functions that watch each call.
#pragma once

#include <functional>
#include <type_traits>
#include <utility>

#include "relay/call.hpp"

namespace weft::selftest {

/// An entry has no argument that says whose it is, so each needs a function of its own. These are
/// the functions of one signature.
template <class Result, class... Arguments>
class Thunks {
 public:
  using Function = Result (*)(Arguments...);
  /// Calls the component's function, and checks what only this entry promises.
  using Watch = std::function<Result(Function, Arguments...)>;

  static Function take(const Entry& entry, Function real, Watch watch) {
    if (taken == slots.size()) {
      end_rank("there are too many components to watch; leave some out with --mca");
    }
    slots[taken] = new Slot{entry, real, std::move(watch)};
    return pick(taken++, std::make_index_sequence<Ledger::most_components>());
  }

 private:
  struct Slot {
    Entry entry;
    Function real;
    Watch watch;

    Result forward(Arguments... arguments) const {
      try {
        return watch ? watch(real, arguments...) : real(arguments...);
      } catch (...) {
        blame_exception();
      }
    }

    Result run(Arguments... arguments) const {
      Call call(entry);
      if constexpr (std::is_same_v<Result, weft_status>) {
        if (entry.rule.answers != 0) {
          const weft_status status = forward(call.pass(arguments)...);
          call.answered(status);
          return status;
        }
      }
      return forward(arguments...);
    }
  };

  template <std::size_t index>
  static Result thunk(Arguments... arguments) {
    return slots[index]->run(arguments...);
  }

  template <std::size_t... indices>
  static Function pick(std::size_t index, std::index_sequence<indices...> /*all*/) {
    return std::array{&thunk<indices>...}[index];
  }

  /// They are never freed, since components are closed from an exit handler.
  static inline std::array<const Slot*, Ledger::most_components> slots{};
  static inline std::size_t taken = 0;
};

/// Fills in one component's page, entry by entry.
class Wiring {
 public:
  explicit Wiring(Page& page) : page_(page) {}

  /// Relays an entry, if the component offers it.
  template <class Result, class... Arguments>
  Tally& operator()(Result (*&entry)(Arguments...), const char* name, Rule rule = {},
                    typename Thunks<Result, Arguments...>::Watch watch = nullptr) {
    Tally& tally = add(name, rule);
    if (entry != nullptr) {
      tally.offered = true;
      entry = Thunks<Result, Arguments...>::take({&page_, &tally, rule}, entry, std::move(watch));
    }
    return tally;
  }

  /// A tally for something finer than an entry, which a watch counts by itself.
  Tally& add(std::string_view name, Rule rule) {
    Tally& tally = page_.tallies.at(used_++);
    tally.name.set(name);
    tally.after.set(rule.after);
    tally.vital = rule.vital;
    return tally;
  }

 private:
  Page& page_;
  std::size_t used_ = 0;
};

}  // namespace weft::selftest
