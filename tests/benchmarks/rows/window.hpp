// A window for the one-sided rows, which have two ranks.
#pragma once

#include "buffers.hpp"

namespace bench {

enum class Flavor { allocate, create };

/// "allocate_" or "create_", with which the names of a flavor's rows start.
inline std::string prefix_of(Flavor flavor) {
  return flavor == Flavor::allocate ? "allocate_" : "create_";
}

/// Cells of 8 bytes on each rank, all zero: a mebibyte of them, or `bytes` if that is more.
class Window {
 public:
  explicit Window(Flavor flavor, int bytes = mib) {
    bytes = std::max(bytes, mib);
    if (flavor == Flavor::allocate) {
      MPI_Win_allocate(bytes, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &cells_, &handle);
      std::fill_n(cells_, words_in(bytes), 0);
    } else {
      own_.resize(words_in(bytes));
      cells_ = own_.data();
      MPI_Win_create(cells_, bytes, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &handle);
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() { MPI_Win_free(&handle); }

  /// Times rank 0's steps, and returns how many there were. Rank 1 waits in a receive, since Intel
  /// MPI serves one-sided operations only now and then while it waits in a collective.
  template <class Step>
  long measure_at_origin(Row& row, double units, Step step) {
    const bool origin = rank() == 0;
    long taken = 0;
    row.measure_batches(units, [&](long steps) {
      if (origin) {
        for (long index = 0; index < steps; ++index) {
          step();
        }
        MPI_Send(nullptr, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
      } else {
        MPI_Recv(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      }
      taken += steps;
    });
    return taken;
  }

  /// The same within one epoch, with a flush after each step.
  template <class Step>
  long measure_flushed(Row& row, double units, Step step) {
    MPI_Win_lock_all(0, handle);
    const long steps = measure_at_origin(row, units, [&] {
      step();
      MPI_Win_flush(1, handle);
    });
    MPI_Win_unlock_all(handle);
    return steps;
  }

  /// Collective. Rank 1 calls `use` with its own cells, which it reaches by loads and stores.
  template <class Cell = long, class Use>
  void at_target(Use use) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank() == 1) {
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, handle);
      use(reinterpret_cast<Cell*>(cells_));
      MPI_Win_unlock(1, handle);
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }

  /// Collective. Rank 1's cells should start with these.
  void expect(const Words& words, const char* what) {
    at_target([&](long* cells) { require(std::equal(words.begin(), words.end(), cells), what); });
  }

  MPI_Win handle = MPI_WIN_NULL;

 private:
  long* cells_ = nullptr;
  Words own_;
};

}  // namespace bench
