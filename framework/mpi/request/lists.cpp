// From handles to their active requests.
#include "mpi/request/lists.hpp"

#include "runtime/launcher/job.hpp"

namespace weft {

std::vector<const Request*> ListedRequests::all() const {
  std::vector<const Request*> requests;
  for (MPI_Request handle : handles_) {
    const Request* request = request_handles.find(handle);
    if (request != nullptr && request->active()) {
      requests.push_back(request);
    }
  }
  return requests;
}

void AwaitedList::await(const Request& request) {
  auto over = [&] {
    return !request.active() ||
           (gives_up() && request.interruption(ContextUse::program) == nullptr);
  };
  if (!over()) {
    ListedRequests list(handles_);
    list.next = &request;
    list.since = since_;
    wait(condition_of("all of its requests", over), &list);
    since_ = list.since;
  }
}

void AwaitedList::note_ended(const Failure& failure) {
  gave_up_ |= failure.error_class == WEFT_ERR_REVOKED ||
              (failure.error_class == MPI_ERR_PROC_ABORTED && fault_tolerant());
}

bool AwaitedList::look_for_loss() {
  looked_at_ = bereft_requests;
  for (MPI_Request handle : handles_) {
    if (const Request* request = request_handles.find(handle)) {
      if (request->state() == Request::State::complete && request->failure() != nullptr) {
        note_ended(*request->failure());
      }
      gave_up_ |= request->stall() != nullptr;
    }
  }
  return gave_up_;
}

void note_poll_of(std::span<const MPI_Request> handles) noexcept {
  note_poll(ListedRequests(handles));
}

}  // namespace weft
