// Keeps the plan of a component's nonblocking call until it ends.
#include "mpi/collective/started_call.hpp"

#include <memory>

#include "mca/answers.hpp"
#include "mpi/collective/selection.hpp"

namespace weft {
namespace {

class StartedCall : public weft_completion {
 public:
  StartedCall(Communicator& communicator, const weft_coll_call& call, weft_completion* caller)
      : weft_completion{end},
        planned_(Selection::plan(communicator, call, false)),
        caller_(caller) {}
  StartedCall(const StartedCall&) = delete;
  StartedCall& operator=(const StartedCall&) = delete;
  ~StartedCall() { planned_.table->discard(planned_.plan); }

  weft_status start() {
    return call_entry<WEFT_PENDING>(planned_.table->start, planned_.plan, this);
  }

 private:
  static void end(weft_completion* self, weft_status status) {
    auto* call = static_cast<StartedCall*>(self);
    weft_completion* caller = call->caller_;
    delete call;
    caller->done(caller, status);
  }

  Selection::Planned planned_;
  weft_completion* caller_;
};

}  // namespace

weft_status start_components_call(Communicator& communicator, const weft_coll_call& call,
                                  weft_completion* completion) {
  auto started = std::make_unique<StartedCall>(communicator, call, completion);
  if (started->start() == WEFT_OK) {
    return WEFT_OK;
  }
  static_cast<void>(started.release());  // Its end deletes it.
  return WEFT_PENDING;
}

}  // namespace weft
