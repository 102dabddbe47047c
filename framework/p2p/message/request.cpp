// The slow paths of a request's life, and the recycling of its memory.
#include "p2p/message/request.hpp"

#include <weft/plugin.hpp>

#include "mca/answers.hpp"
#include "mca/report.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {

void Request::cancel() {
  fail(WEFT_ERR_REQUEST, "only sends, receives and generalized requests can be cancelled");
}

void Request::deactivate() {
  state_ = State::inactive;
  clear_mark();
  outcome = {};
  poller = 0;
  failure_.reset();
}

void Request::set_failure(int error_class, std::string reason) {
  failure_ = std::make_unique<Failure>(Failure{error_class, std::move(reason)});
  bereft_requests += is_setback(error_class) ? 1 : 0;
}

void Request::abandon(const std::string& reason) {
  const std::optional<Transfer> what = transfer();
  if (what && use_of(what->envelope.context) != ContextUse::program) {
    if (!fault_tolerant()) {
      fatal(WEFT_ERR_PROC_ABORTED, reason);
    }
    if (owner) {
      owner->note_loss(reason);
    }
  }
  end_in({WEFT_ERR_PROC_ABORTED, reason});
}

void Request::end_in(const Failure& failure) {
  set_failure(failure.error_class, failure.reason);
  complete();
}

void Request::end_detached() {
  // The request goes last, as it may be what keeps the completion's communicator alive.
  const std::unique_ptr<Request> last_use(this);
  completion_->done(
      completion_,
      failure_ ? host->report->fail(failure_->error_class, failure_->reason.c_str()) : WEFT_OK);
}

void Request::throw_failure() const {
  throw Error(failure_->error_class, failure_->reason);
}

ComponentRequest::ComponentRequest()
    : weft_completion{[](weft_completion* self, weft_status status) {
        auto& request = *static_cast<ComponentRequest*>(self);
        if (status != WEFT_OK) {
          const Error failure = failure_in_completion(status, request.any_entry());
          request.set_failure(failure.error_class(), failure.what());
        }
        request.note_completion();
        request.complete();
      }} {}

void ComponentRequest::started(weft_status status) {
  if (status == WEFT_PENDING) {
    activate();
  } else {
    complete();
  }
}

}  // namespace weft
