// Collectives that outlast their call, or another thread's.
#include "mpi/collective/perform.hpp"

#include "mpi/base/requests.hpp"
#include "mpi/collective/collective_request.hpp"
#include "mpi/collective/watched_call.hpp"

namespace weft {

void perform_holding(Communicator& communicator, const weft_coll_call& call, Form form) {
  Holdings holdings(communicator, call);
  if (form.mode == Form::blocking) {
    Selection::run(communicator, call);
    return;
  }
  Selection::prepare(communicator);
  make_room_for_request();
  auto request = std::make_unique<CollectiveRequest>(communicator, call, std::move(holdings),
                                                     form.mode == Form::persistent);
  if (form.mode == Form::nonblocking) {
    request->start();
  }
  *form.request = publish(std::move(request));
}

void perform_watched(Communicator& communicator, const weft_coll_call& call, Form form) {
  const std::shared_ptr<Watch> watch =
      under_checker() ? watch_for(communicator, call, form) : nullptr;
  if (watch && form.mode != Form::persistent) {
    watch->begin();
  }
  if (profiling) {
    note_collective_bytes(communicator, call);
  }
  (checking() ? perform_checked : perform_holding)(communicator, call, form);
  if (watch && form.mode == Form::blocking) {
    watch->end();
  } else if (watch) {
    or_fatal([&] { set_watch(request_from(*form.request), watch); });
  }
}

}  // namespace weft
