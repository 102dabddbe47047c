// The list of failure watches.
#include "runtime/peers/failure_watches.hpp"

#include <map>
#include <unordered_map>
#include <weft/plugin.hpp>

#include "support/immortal.hpp"

namespace weft {
namespace {

/// Numbered in the order of their coming, so that a pass knows its place whatever comes and goes.
struct FailureWatches {
  std::map<std::uint64_t, weft_failure_watch*> by_number;
  std::unordered_map<weft_failure_watch*, std::uint64_t> numbers;
  std::uint64_t last = 0;
};
Immortal<FailureWatches> failure_watches;

}  // namespace

void add_failure_watch(weft_failure_watch* watch) noexcept {
  or_fatal([&] {
    if (failure_watches->numbers.try_emplace(watch, failure_watches->last + 1).second) {
      failure_watches->by_number.emplace(++failure_watches->last, watch);
    }
  });
}

void remove_failure_watch(weft_failure_watch* watch) noexcept {
  if (const auto found = failure_watches->numbers.extract(watch)) {
    failure_watches->by_number.erase(found.mapped());
  }
}

void call_failure_watches() {
  const auto& watches = failure_watches->by_number;
  for (auto next = watches.begin(); next != watches.end();) {
    const auto [number, watch] = *next;
    watch->changed(watch);
    next = watches.upper_bound(number);
  }
}

}  // namespace weft
