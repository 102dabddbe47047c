// One-sided rows, for two ranks. Rank 0 is the origin, and rank 1 waits inside MPI. Each operation
// is followed by its flush.
#include <algorithm>
#include <array>
#include <vector>

#include "row.hpp"

namespace bench {
namespace {

enum class Flavor { allocate, create };

/// A mebibyte of doubles on each rank, all zero.
class Window {
 public:
  static constexpr int length = mib / sizeof(double);

  explicit Window(Flavor flavor) {
    if (flavor == Flavor::allocate) {
      MPI_Win_allocate(mib, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &cells_, &handle);
      std::fill_n(cells_, length, 0.0);
    } else {
      own_.resize(length);
      cells_ = own_.data();
      MPI_Win_create(cells_, mib, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &handle);
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() { MPI_Win_free(&handle); }

  /// Times rank 0's steps, and returns how many there were.
  template <class Step>
  double measure_at_origin(Row& row, Step step) {
    const bool origin = rank() == 0;
    double steps = 0;
    row.measure(1, [&] {
      if (origin) {
        step();
        ++steps;
      }
    });
    MPI_Bcast(&steps, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return steps;
  }

  template <class Step>
  double measure_flushed(Row& row, Step step) {
    MPI_Win_lock_all(0, handle);
    const double steps = measure_at_origin(row, [&] {
      step();
      MPI_Win_flush(1, handle);
    });
    MPI_Win_unlock_all(handle);
    return steps;
  }

  /// Collective. Rank 1's cell.
  template <class T = double>
  T at_target(int index) {
    T value{};
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, handle);
    MPI_Get(&value, sizeof value, MPI_BYTE, 1, index, sizeof value, MPI_BYTE, handle);
    MPI_Win_unlock(1, handle);
    MPI_Barrier(MPI_COMM_WORLD);
    return value;
  }

  MPI_Win handle = MPI_WIN_NULL;

 private:
  double* cells_ = nullptr;
  std::vector<double> own_;
};

void put_doubles(Row& row, Window& window, int count) {
  const std::vector<double> values(count, 3.0);
  window.measure_flushed(row, [&] {
    MPI_Put(values.data(), count, MPI_DOUBLE, 1, 0, count, MPI_DOUBLE, window.handle);
  });
  require(window.at_target(count - 1) == 3.0, "put");
}

void get_one(Row& row, Window& window) {
  double value = rank() == 0 ? 1.0 : 0.0;
  window.measure_flushed(
      row, [&] { MPI_Get(&value, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, window.handle); });
  require(value == 0.0, "get");
}

void fetch_and_add(Row& row, Window& window) {
  const long one = 1;
  long before = 0;
  const double steps = window.measure_flushed(
      row, [&] { MPI_Fetch_and_op(&one, &before, MPI_LONG, 1, 0, MPI_SUM, window.handle); });
  require(window.at_target<long>(0) == steps, "fetch and add");
}

void accumulate(Row& row, Window& window) {
  constexpr int count = 64 * kib / sizeof(double);
  const std::vector<double> ones(count, 1.0);
  const double steps = window.measure_flushed(row, [&] {
    MPI_Accumulate(ones.data(), count, MPI_DOUBLE, 1, 0, count, MPI_DOUBLE, MPI_SUM, window.handle);
  });
  require(window.at_target(count - 1) == steps, "accumulate");
}

void accumulate_patch(Row& row, Window& window) {
  const std::array sizes{256, 256};
  const std::array part{16, 16};
  const std::array starts{1, 2};
  const std::vector<double> ones(16 * 16, 1.0);
  const double steps = window.measure_flushed(row, [&] {
    MPI_Datatype patch = MPI_DATATYPE_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Type_create_subarray(2, sizes.data(), part.data(), starts.data(), MPI_ORDER_C, MPI_DOUBLE,
                             &patch);
    MPI_Type_commit(&patch);
    MPI_Raccumulate(ones.data(), ones.size(), MPI_DOUBLE, 1, 0, 1, patch, MPI_SUM, window.handle,
                    &request);
    MPI_Type_free(&patch);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  });
  require(window.at_target(16 * 256 + 17) == steps, "accumulate on a patch");
}

void put_under_lock(Row& row, Window& window) {
  const double value = 3.0;
  window.measure_at_origin(row, [&] {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window.handle);
    MPI_Put(&value, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, window.handle);
    MPI_Win_unlock(1, window.handle);
  });
  require(window.at_target(0) == value, "put under a lock");
}

void put_and_fence(Row& row, Window& window) {
  const double value = 3.0;
  const int other = 1 - rank();
  MPI_Win_fence(0, window.handle);
  row.measure(1, [&] {
    MPI_Put(&value, 1, MPI_DOUBLE, other, 0, 1, MPI_DOUBLE, window.handle);
    MPI_Win_fence(0, window.handle);
  });
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window.handle);
  require(window.at_target(0) == value, "put and fence");
}

struct OneSidedRow {
  const char* name;
  double allocate_goal;
  double create_goal;
  void (*body)(Row&, Window&);
};

constexpr std::array one_sided_rows{
    OneSidedRow{"put, 8 B", 0.70, 1.00, [](Row& row, Window& at) { put_doubles(row, at, 1); }},
    OneSidedRow{"get, 8 B", 0.70, 1.00, get_one},
    OneSidedRow{"put, 1 MiB", 1.05, 1.05,
                [](Row& row, Window& at) { put_doubles(row, at, Window::length); }},
    OneSidedRow{"Fetch_and_op", 0.80, 0.90, fetch_and_add},
    OneSidedRow{"accumulate, 64 KiB", 1.05, 0.90, accumulate},
    OneSidedRow{"Raccumulate on a fresh 16x16 subarray", 0.70, 0.70, accumulate_patch},
    OneSidedRow{"lock, put, unlock", 0.80, 1.00, put_under_lock},
    OneSidedRow{"both put, fence", 0.90, 0.80, put_and_fence},
};

}  // namespace

void add_one_sided_rows() {
  for (const Flavor flavor : {Flavor::allocate, Flavor::create}) {
    const bool allocated = flavor == Flavor::allocate;
    for (const OneSidedRow& each : one_sided_rows) {
      add_row(std::string(allocated ? "Win_allocate/" : "Win_create/") + each.name,
              allocated ? each.allocate_goal : each.create_goal, [=](Row& row) {
                Window window(flavor);
                each.body(row, window);
              });
    }
    for (int size = 64; size < mib; size *= 4) {
      add_row(std::string("sweep/put to ") + (allocated ? "Win_allocate, " : "Win_create, ") +
                  size_name(size),
              1.05, [=](Row& row) {
                Window window(flavor);
                put_doubles(row, window, size / sizeof(double));
              });
    }
  }
}

}  // namespace bench
