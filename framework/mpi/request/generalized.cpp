// Starting and completing generalized requests, and running their callbacks.
#include "mpi/request/generalized.hpp"

#include <weft/error.hpp>

#include "calls/request.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/base/status.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {
namespace {

template <class Function, class... Arguments>
int call_outside(Function* function, Arguments... arguments) {
  const Outside outside(Pause::users_function);
  return function != nullptr ? function(arguments...) : MPI_SUCCESS;
}

}  // namespace

void GeneralizedRequest::note(int code, const char* callback) {
  if (code != MPI_SUCCESS) {
    set_failure(code, fmt::format("a generalized request's {} returned {}", callback, code));
  }
}

void GeneralizedRequest::query(MPI_Status* status) {
  MPI_Status ignored{};
  MPI_Status& filled = status != MPI_STATUS_IGNORE ? *status : ignored;
  const int error_field = filled.MPI_ERROR;
  report_outcome({}, &filled);
  note(call_outside(callbacks_.query, callbacks_.state, &filled), "query_fn");
  filled.MPI_ERROR = error_field;
}

void GeneralizedRequest::free() {
  note(call_outside(callbacks_.free, callbacks_.state), "free_fn");
}

void GeneralizedRequest::cancel() {
  const int code = call_outside(callbacks_.cancel, callbacks_.state, active() ? 0 : 1);
  if (code != MPI_SUCCESS) {
    fail(code, "a generalized request's cancel_fn returned {}", code);
  }
}

void calls::grequest_start(MPI_Grequest_query_function* query_fn,
                           MPI_Grequest_free_function* free_fn,
                           MPI_Grequest_cancel_function* cancel_fn, void* extra_state,
                           MPI_Request& request) {
  auto started = std::make_unique<GeneralizedRequest>(
      GeneralizedRequest::Callbacks{query_fn, free_fn, cancel_fn, extra_state});
  started->activate();
  request = publish(std::move(started));
}

void calls::grequest_complete(MPI_Request request) {
  Request& found = request_from(request);
  if (!found.generalized || !found.active()) {
    fail(MPI_ERR_REQUEST, "request is {}",
         found.generalized ? "complete already" : "not from MPI_Grequest_start");
  }
  found.complete();
  if (static_cast<GeneralizedRequest&>(found).given_up) {
    request_free(request);
  }
}

}  // namespace weft
