// Handing requests to the program. A handle owns its request until a wait, a test or a free.
#pragma once

#include <mpi.h>

#include <memory>

#include "mpi/base/bad_handle.hpp"
#include "mpi/base/error_target.hpp"
#include "p2p/message/request.hpp"

namespace weft {

inline constinit HandleTable<Request, MPI_Request> request_handles{HandleKind::request};

/// Comes before an operation starts. A call that failed afterwards, for want of a handle, would
/// leave its operation at work on memory that the program takes to be its own again.
inline void make_room_for_request() {
  request_handles.make_room();
}

/// The request's `owner`, if it has one, must be an ErrorTarget.
inline MPI_Request publish(std::unique_ptr<Request> request) {
  make_room_for_request();
  return request_handles.add(request.release());
}

/// Stands behind the handles of all operations that were complete when their call returned.
inline constinit Request* completed_request = nullptr;
/// The same for receives from MPI_PROC_NULL, whose status differs.
inline constinit Request* request_from_nobody = nullptr;

inline constexpr Outcome outcome_from_nobody{.source = MPI_PROC_NULL};

inline void start_requests() {
  completed_request = new Request;
  completed_request->complete();
  request_from_nobody = new Request;
  request_from_nobody->outcome = outcome_from_nobody;
  request_from_nobody->complete();
}

/// A handle for an operation that is already complete, with an empty status. It allocates nothing.
inline MPI_Request publish_completed() {
  return request_handles.add(completed_request);
}

/// For a call that only starts something, and leaves it to the wait to report a failure.
[[gnu::cold, gnu::noinline]] inline std::unique_ptr<Request> failed_request(
    const ErrorTarget& owner, const Failure& failure) {
  auto request = std::make_unique<Request>();
  request->owner = &owner;
  request->end_in(failure);
  return request;
}

inline Request& request_from(MPI_Request handle) {
  return find_or_fail(request_handles, HandleKind::request, handle);
}

/// Ends a handle, and hands over the request unless that is a shared one.
inline std::unique_ptr<Request> withdraw(MPI_Request& handle, Request& request) {
  request_handles.remove(handle);
  handle = MPI_REQUEST_NULL;
  const bool shared = &request == completed_request || &request == request_from_nobody;
  return std::unique_ptr<Request>(shared ? nullptr : &request);
}

/// Errors of `action` go to the handler of the request's communicator or window.
template <class Action>
void on_behalf_of(const Request& request, Action action) {
  try {
    action();
  } catch (const Error& error) {
    fail_on(static_cast<const ErrorTarget*>(request.owner.get()), error.error_class(),
            error.what());
  }
}

}  // namespace weft
