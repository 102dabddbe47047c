// The shared memory, or the one-sided calls, behind a shared file pointer.
#include "mpi/file/shared_pointer.hpp"

#include <algorithm>
#include <atomic>
#include <weft/agreement.hpp>

#include "calls/window.hpp"
#include "mpi/collective/internal.hpp"
#include "mpi/communicator/survival.hpp"
#include "mpi/operation/operation.hpp"
#include "mpi/window/window.hpp"
#include "runtime/memory/shared_memory.hpp"
#include "runtime/peers/shared_mappings.hpp"

namespace weft {

void SharedPointer::open(Communicator& communicator) {
  communicator_ = &communicator;
  if (share_counter()) {
    // As a window would: other ranks may come to wait for a lost one where no call can fail.
    note_listener(communicator);
    return;
  }
  release_counter();
  Count* counter = nullptr;
  calls::win_allocate(sizeof *counter, sizeof *counter, nullptr, communicator, &counter, window_);
  *counter = 0;
  calls::win_lock_all(MPI_MODE_NOCHECK, Window::from(window_));
  barrier(communicator);
}

bool SharedPointer::share_counter() {
  struct Offer {
    weft_shared place;
    std::int64_t usable;
  };
  Offer own{};
  // What fails here is tried again for the window, where every rank hears of it.
  guarded([&] {
    if (communicator_->rank() != 0) {
      own.usable = communicator_->peer(0).shares_memory() ? 1 : 0;
      return;
    }
    counter_ = new (allocate_for_program(sizeof(Count), alignof(Count))) Count(0);
    if (const std::optional<weft_shared> place = locate_shareable(counter_, sizeof(Count))) {
      own = {*place, 1};
    }
  });
  const std::vector<Offer> all = gather_from_all(communicator_, own);
  place_ = all[0].place;
  return std::ranges::count(all, 0, &Offer::usable) == 0;
}

void SharedPointer::release_counter() {
  if (Count* counter = std::exchange(counter_, nullptr)) {
    communicator_->rank() == 0 ? static_cast<void>(free_for_program(counter))
                               : unmap_shared(counter);
  }
}

void SharedPointer::close() {
  if (window_ != MPI_WIN_NULL) {
    calls::win_unlock_all(Window::from(window_));
    calls::win_free(window_);
  } else {
    barrier(*communicator_);
    release_counter();
    abandon();
  }
}

void SharedPointer::abandon() {
  note_end_of_listener(*communicator_);
}

Count& SharedPointer::shared_counter() {
  if (counter_ == nullptr) {
    counter_ = static_cast<Count*>(map_shared(place_, sizeof(Count)));
  }
  return *counter_;
}

Count SharedPointer::advance(Count amount) {
  return window_ != MPI_WIN_NULL ? update_window(amount, MPI_SUM)
                                 : std::atomic_ref(shared_counter()).fetch_add(amount);
}

Count SharedPointer::update_window(Count operand, MPI_Op operation) {
  Window& window = Window::from(window_);
  Count before = 0;
  calls::fetch_and_op(&operand, &before, Datatype::from(MPI_INT64_T), 0, 0,
                      Operation::from(operation), window);
  calls::win_flush(0, window);
  return before;
}

void SharedPointer::move_to(const std::function<Count()>& target) {
  barrier(*communicator_);
  fail_together(communicator_, [&] {
    if (communicator_->rank() != 0) {
      return;
    }
    if (window_ != MPI_WIN_NULL) {
      update_window(target(), MPI_REPLACE);
    } else {
      std::atomic_ref(shared_counter()).store(target());
    }
  });
}

}  // namespace weft
