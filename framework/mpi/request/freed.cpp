// The list of requests that nobody will wait for.
#include "mpi/request/freed.hpp"

#include <algorithm>
#include <list>
#include <weft/plugin.hpp>

#include "mca/report.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/watch/watch.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

struct Freed : weft_completion {
  Request* request;
  weft_completion* next;
  std::list<Freed>::iterator place;
};

Immortal<std::list<Freed>> freed_requests;

void note_end(weft_completion* self, weft_status status) {
  weft_completion* const next = static_cast<Freed*>(self)->next;
  freed_requests->erase(static_cast<Freed*>(self)->place);
  if (next != nullptr) {
    next->done(next, status);
  } else if (status != WEFT_OK && status != WEFT_ERR_REVOKED &&
             (status != WEFT_ERR_PROC_ABORTED || !fault_tolerant())) {
    fatal(status, fmt::format("an operation failed after its request was freed: {}",
                              host->report->reason()));
  }
}

/// A cancellation may end its own request at once, but ends no other.
void cancel_freed(const RequestFilter& chosen) {
  for (auto next = freed_requests->begin(); next != freed_requests->end();) {
    if (Request& request = *(next++)->request; chosen(request)) {
      request.cancel();
    }
  }
}

bool any_freed(const RequestFilter& chosen) {
  return std::ranges::any_of(*freed_requests,
                             [&](const Freed& freed) { return chosen(*freed.request); });
}

}  // namespace

void let_run(std::unique_ptr<Request> request, weft_completion* completion) {
  Freed& freed = freed_requests->emplace_back(Freed{{note_end}, request.get(), completion, {}});
  freed.place = std::prev(freed_requests->end());
  request.release()->detach(&freed);
}

std::vector<const Request*> all_freed() {
  std::vector<const Request*> requests;
  for (const Freed& freed : *freed_requests) {
    requests.push_back(freed.request);
  }
  return requests;
}

void await_freed(const RequestFilter& chosen) {
  const auto is_stalled = [&](const Request& request) {
    return request.stall() != nullptr && chosen(request);
  };
  while (any_freed(chosen)) {
    wait_until("buffered sends, or operations whose requests were freed",
               [&] { return !any_freed(chosen) || (requests_may_stall && any_freed(is_stalled)); });
    cancel_freed(is_stalled);
  }
}

void end_transfers(const RequestFilter& chosen) {
  const auto is_open = [&](const Request& request) {
    return request.active() && request.transfer() && chosen(request);
  };
  for (MPI_Request handle : request_handles.live()) {
    if (Request& request = request_from(handle); is_open(request)) {
      drop_watch(request);
      let_run(withdraw(handle, request), &unheeded);
    }
  }
  cancel_freed(is_open);
  await_freed(is_open);
}

}  // namespace weft
