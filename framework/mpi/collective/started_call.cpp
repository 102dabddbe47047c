// Keeps the plan of a component's nonblocking call until it ends.
#include "mpi/collective/started_call.hpp"

#include <memory>

#include "mca/answers.hpp"
#include "mpi/collective/selection.hpp"

namespace weft {
namespace {

/// It counts as a blocking call. It is a part of one, which a later call's failure must spare.
class StartedCall : public weft_completion {
 public:
  StartedCall(Communicator& communicator, const weft_coll_call& call, weft_completion* caller)
      : weft_completion{end},
        health_(communicator.health),
        counted_(communicator.health),
        planned_(Selection::plan(communicator, call, false)),
        caller_(caller) {}
  StartedCall(const StartedCall&) = delete;
  StartedCall& operator=(const StartedCall&) = delete;
  ~StartedCall() { planned_.table->discard(planned_.plan); }

  weft_status start() {
    spared_calls_ = health_.begin_started_call();
    const weft_status status =
        relay_entry<WEFT_PENDING>(planned_.table->start, planned_.plan, this);
    if (status != WEFT_PENDING) {
      note_end(status);
    }
    return status;
  }

 private:
  static void end(weft_completion* self, weft_status status) {
    auto* call = static_cast<StartedCall*>(self);
    weft_completion* caller = call->caller_;
    call->note_end(status);
    delete call;
    caller->done(caller, status);
  }

  /// Leaves the status's reason with this thread.
  void note_end(weft_status status) noexcept {
    if (status != WEFT_ERR_PROC_ABORTED) {
      return health_.end_started_call(spared_calls_, nullptr);
    }
    or_fatal([&] {
      const Failure failure{status, last_reason()};
      health_.end_started_call(spared_calls_, &failure);
      record_reason(status, failure.reason.c_str());
    });
  }

  Health& health_;
  Health::Call counted_;
  std::uint64_t spared_calls_ = 0;
  Selection::Planned planned_;
  weft_completion* caller_;
};

}  // namespace

weft_status start_components_call(Communicator& communicator, const weft_coll_call& call,
                                  weft_completion* completion) {
  auto started = std::make_unique<StartedCall>(communicator, call, completion);
  if (const weft_status status = started->start(); status != WEFT_PENDING) {
    return status;
  }
  static_cast<void>(started.release());  // Its end deletes it.
  return WEFT_PENDING;
}

}  // namespace weft
