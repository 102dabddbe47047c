// Starting, cancelling and freeing requests.
#include <span>

#include "calls/request.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/profile/notes.hpp"
#include "mpi/request/freed.hpp"
#include "mpi/request/generalized.hpp"
#include "mpi/watch/watch.hpp"

namespace weft {
namespace {

Request& startable(MPI_Request handle) {
  Request& found = request_from(handle);
  on_behalf_of(found, [&] {
    if (!found.persistent) {
      fail(MPI_ERR_REQUEST,
           "the request is not persistent; make it with a call that ends in _init");
    }
    if (found.state() != Request::State::inactive) {
      fail(MPI_ERR_REQUEST, "the request was started before; complete it with a wait or a test");
    }
  });
  return found;
}

void start_one(MPI_Request request) {
  Request& found = startable(request);
  on_behalf_of(found, [&] {
    if (watching()) [[unlikely]] {
      if (under_checker()) {
        begin_watch(found);
      }
      if (checking()) {
        check_start(found);
      }
    }
    found.activate();
    if (const Failure* failure = found.interruption(ContextUse::program)) [[unlikely]] {
      return found.end_in(*failure);
    }
    try {
      found.start();
    } catch (const std::exception&) {
      found.deactivate();
      throw;
    }
  });
}

}  // namespace

void calls::start(MPI_Request& request) {
  start_one(request);
  if (profiling) [[unlikely]] {
    note_started({&request, 1});
  }
}

void calls::startall(int count, MPI_Request array_of_requests[]) {
  // A wrong handle is refused before any request starts.
  for (MPI_Request request : std::span(array_of_requests, count)) {
    startable(request);
  }
  for (MPI_Request request : std::span(array_of_requests, count)) {
    start_one(request);
  }
  if (profiling) [[unlikely]] {
    note_started(std::span(array_of_requests, count));
  }
}

void calls::cancel(MPI_Request& request) {
  Request& found = request_from(request);
  if (found.generalized) {
    found.cancel();  // Its callback may end it.
  } else if (found.active()) {
    on_behalf_of(found, [&] { found.cancel(); });
  }
}

void calls::request_free(MPI_Request& request) {
  Request& found = request_from(request);
  if (profiling) [[unlikely]] {
    // The handle will come round again, and its next request must not inherit this one's note.
    note_request(request, {});
  }
  if (watching()) [[unlikely]] {
    drop_watch(found);
    if (checking()) {
      check_free(found);
    }
  }
  if (!found.generalized) {
    std::unique_ptr<Request> owned = withdraw(request, found);
    if (found.active()) {
      let_run(std::move(owned));
    }
    return;
  }
  auto& generalized = static_cast<GeneralizedRequest&>(found);
  if (generalized.active()) {
    generalized.given_up = true;
    request = MPI_REQUEST_NULL;
    return;
  }
  const std::unique_ptr<Request> owned = withdraw(request, found);
  generalized.free();
  generalized.throw_if_failed();
}

}  // namespace weft
