// The checks that weft_selftest's ranks run. Each is plain MPI, so it meets whichever components
// the parameters select.
#pragma once

#include <fmt/format.h>
#include <mpi.h>

#include <stdexcept>
#include <vector>

namespace weft::selftest {

inline int rank = 0;
inline int ranks = 1;

inline int right() {
  return (rank + 1) % ranks;
}

inline int left() {
  return (rank + ranks - 1) % ranks;
}

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> problem, Arguments&&... arguments) {
  if (!holds) {
    throw std::runtime_error(fmt::format(problem, std::forward<Arguments>(arguments)...));
  }
}

using Numbers = std::vector<long>;

inline Numbers counting(std::size_t count, long first, long step = 1) {
  Numbers numbers(count);
  for (std::size_t index = 0; index < count; ++index) {
    numbers[index] = first + step * static_cast<long>(index);
  }
  return numbers;
}

void check_sizes();
void check_alignments();
void check_order();
void check_back_pressure();
void check_wake_up();
void check_collectives();
void check_puts_and_gets();
void check_atomicity();
void check_packing();
void check_reductions();

}  // namespace weft::selftest
