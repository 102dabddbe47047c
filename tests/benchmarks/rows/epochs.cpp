// Rows about making windows, and opening and closing their epochs.
#include "window.hpp"

namespace bench {
namespace {

constexpr long put_value = 3;

void put_word(MPI_Win window, int target) {
  MPI_Put(&put_value, 1, MPI_LONG, target, 0, 1, MPI_LONG, window);
}

void put_under_lock(Row& row, Flavor flavor) {
  Window window(flavor);
  window.measure_at_origin(row, 1, [&] {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window.handle);
    put_word(window.handle, 1);
    MPI_Win_unlock(1, window.handle);
  });
  window.expect({put_value}, "put under a lock");
}

void lock_all(Row& row, Flavor flavor) {
  Window window(flavor);
  row.measure(1, [&] {
    MPI_Win_lock_all(0, window.handle);
    MPI_Win_unlock_all(window.handle);
  });
  MPI_Win_lock_all(0, window.handle);
  put_word(window.handle, 1 - rank());
  MPI_Win_unlock_all(window.handle);
  window.expect({put_value}, "put under a lock of all");
}

void put_and_fence(Row& row, Flavor flavor) {
  Window window(flavor);
  const int other = 1 - rank();
  MPI_Win_fence(0, window.handle);
  row.measure(1, [&] {
    put_word(window.handle, other);
    MPI_Win_fence(0, window.handle);
  });
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window.handle);
  window.expect({put_value}, "put and fence");
}

void put_between_start_and_complete(Row& row, Flavor flavor) {
  Window window(flavor);
  const int other = 1 - rank();
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group partner = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, 1, &other, &partner);
  row.measure(1, [&] {
    MPI_Win_post(partner, 0, window.handle);
    MPI_Win_start(partner, 0, window.handle);
    put_word(window.handle, other);
    MPI_Win_complete(window.handle);
    MPI_Win_wait(window.handle);
  });
  window.expect({put_value}, "put between start and complete");
  MPI_Group_free(&partner);
  MPI_Group_free(&world);
}

void make_and_free_window(Row& row, Flavor flavor) {
  constexpr int bytes = 64 * kib;
  Words own(words_in(bytes));
  long* cells = own.data();
  MPI_Win window = MPI_WIN_NULL;
  const auto make = [&] {
    if (flavor == Flavor::allocate) {
      MPI_Win_allocate(bytes, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &window);
    } else {
      MPI_Win_create(cells, bytes, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    }
  };
  row.measure(1, [&] {
    make();
    MPI_Win_free(&window);
  });
  make();
  cells[0] = 0;
  MPI_Win_fence(0, window);
  put_word(window, 1 - rank());
  MPI_Win_fence(0, window);
  require(cells[0] == put_value, "put to a new window");
  MPI_Win_free(&window);
}

}  // namespace

void add_epoch_rows() {
  for (const Flavor flavor : {Flavor::allocate, Flavor::create}) {
    const bool allocated = flavor == Flavor::allocate;
    const std::string prefix = prefix_of(flavor);
    const auto add = [flavor](const std::string& name, double bar, const char* what,
                              void (*body)(Row&, Flavor)) {
      add_row("windows/" + name, bar, what, [=](Row& row) { body(row, flavor); });
    };
    add(prefix + "lock_put_unlock", allocated ? 0.80 : 1.00, "8 B under an exclusive lock",
        put_under_lock);
    add(prefix + "lock_all", usual_bar, "both ranks `Win_lock_all` and unlock", lock_all);
    add(prefix + "fence_put", allocated ? 0.90 : 0.80, "both ranks put 8 B, and fence",
        put_and_fence);
    add(prefix + "pscw", usual_bar, "both ranks post, start, put 8 B, complete, wait",
        put_between_start_and_complete);
    add("win_" + prefix + "free", usual_bar, "a window of 64 KiB", make_and_free_window);
  }
}

}  // namespace bench
