// What osc components promise.
#include <algorithm>
#include <functional>
#include <vector>

#include "checks.hpp"

namespace weft::selftest {
namespace {

/// Runs `use` inside a shared lock on a window of zeros: over our own memory, and then over MPI's.
template <class Use>
void with_each_window(int count, Use use) {
  for (const bool allocated : {false, true}) {
    Numbers own(count);
    long* memory = own.data();
    MPI_Win window = MPI_WIN_NULL;
    const MPI_Aint size = count * static_cast<MPI_Aint>(sizeof(long));
    allocated
        ? MPI_Win_allocate(size, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window)
        : MPI_Win_create(memory, size, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    std::fill_n(memory, count, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, window);
    use(window, memory);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
  }
}

void settle(MPI_Win window) {
  MPI_Win_flush_all(window);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_sync(window);
}

}  // namespace

void check_puts_and_gets() {
  constexpr int largest = 1 << 18;
  with_each_window(largest + 1, [](MPI_Win window, const long* memory) {
    for (int count = 1; count <= largest; count *= 4) {
      const Numbers sent = counting(count, count + rank);
      MPI_Put(sent.data(), count, MPI_LONG, right(), 0, count, MPI_LONG, window);
      settle(window);
      require(
          Numbers(memory, memory + count) == counting(count, count + left()) && memory[count] == 0,
          "a put of {} numbers is wrong", count);
      Numbers back(count);
      MPI_Get(back.data(), count, MPI_LONG, right(), 0, count, MPI_LONG, window);
      settle(window);
      require(back == sent, "a get of {} numbers is wrong", count);
    }
  });
}

/// Single fetches and vector accumulates meet on one cell, so any two that overlap lose a count.
void check_atomicity() {
  constexpr int rounds = 300;
  constexpr int length = 200;
  with_each_window(length, [](MPI_Win window, const long* memory) {
    const Numbers ones(length, 1);
    Numbers tickets(rounds);
    for (long& ticket : tickets) {
      MPI_Fetch_and_op(ones.data(), &ticket, MPI_LONG, 0, 0, MPI_SUM, window);
      MPI_Accumulate(ones.data(), length, MPI_LONG, 0, 0, length, MPI_LONG, MPI_SUM, window);
      MPI_Win_flush(0, window);
    }
    settle(window);
    require(
        std::adjacent_find(tickets.begin(), tickets.end(), std::greater_equal()) == tickets.end(),
        "fetched values do not rise");
    require(rank != 0 ||
                (memory[0] == 2L * rounds * ranks && memory[length - 1] == 1L * rounds * ranks),
            "{} updates of one cell add up to {}", 2 * rounds * ranks, memory[0]);
  });
}

}  // namespace weft::selftest
