// The one-sided calls behind a shared file pointer.
#include "mpi/file/shared_pointer.hpp"

#include <weft/agreement.hpp>

#include "calls/window.hpp"
#include "mpi/collective/internal.hpp"
#include "mpi/operation/operation.hpp"
#include "mpi/window/window.hpp"

namespace weft {

void SharedPointer::open(Communicator& communicator) {
  communicator_ = &communicator;
  Count* counter = nullptr;
  calls::win_allocate(sizeof *counter, sizeof *counter, nullptr, communicator, &counter, window_);
  *counter = 0;
  calls::win_lock_all(MPI_MODE_NOCHECK, Window::from(window_));
  barrier(communicator);
}

void SharedPointer::close() {
  calls::win_unlock_all(Window::from(window_));
  calls::win_free(window_);
}

Count SharedPointer::update(Count operand, MPI_Op operation) {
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
    if (communicator_->rank() == 0) {
      update(target(), MPI_REPLACE);
    }
  });
}

}  // namespace weft
