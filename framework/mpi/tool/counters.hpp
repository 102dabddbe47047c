// The numbers behind the performance variables: the core's own, and then those of the components.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>

namespace weft::tool {

struct Counter {
  std::string name;
  std::string help;
  /// An MPI_T class. A level is always running and cannot be changed; the others count while they
  /// are started.
  int kind;
  std::function<std::uint64_t()> read;
};

/// Loads every component. Counters never move, and keep their indices.
const std::deque<Counter>& all_counters();

/// These two load nothing for a counter of the core's. They throw if there is no such counter.
const Counter& counter_at(int index);
int index_of_counter(std::string_view name, int kind);

}  // namespace weft::tool
