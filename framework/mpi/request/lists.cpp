// From handles to their active requests.
#include "mpi/request/lists.hpp"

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

void await_among(const Request& request, std::span<const MPI_Request> handles, Nanoseconds& since) {
  ListedRequests list(handles);
  list.next = &request;
  list.since = since;
  auto over = [&] { return !request.active(); };
  wait(condition_of("all of its requests", over), &list);
  since = list.since;
}

void note_poll_of(std::span<const MPI_Request> handles) noexcept {
  note_poll(ListedRequests(handles));
}

}  // namespace weft
