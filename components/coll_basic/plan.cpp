// The progress hook that advances plans. A transfer may end on the background thread, which must
// not run a user's operation, so its completion only queues the plan for the hook.
#include "plan.hpp"

namespace weft::basic {

class Plan::Driver : private weft_progress_hook {
 public:
  constexpr Driver() : weft_progress_hook{advance_ready, may_sleep, -1, 1} {}

  void started() {
    if (under_way_++ == 0) {
      host->progress->add_hook(this);
    }
  }

  void enqueue(Plan& plan) {
    plan.next_ready_ = nullptr;
    (first_ready_ == nullptr ? first_ready_ : last_ready_->next_ready_) = &plan;
    last_ready_ = &plan;
  }

 private:
  static int advance_ready(weft_progress_hook* hook) {
    Driver& driver = *static_cast<Driver*>(hook);
    const bool any = driver.first_ready_ != nullptr;
    while (Plan* plan = driver.first_ready_) {
      driver.first_ready_ = plan->next_ready_;
      if (or_fatal([plan] { return plan->advance(); })) {
        if (--driver.under_way_ == 0) {
          host->progress->remove_hook(hook);
        }
        plan->completion_->done(plan->completion_, plan->outcome());
      }
    }
    return any ? 1 : 0;
  }

  static int may_sleep(weft_progress_hook* hook) {
    return static_cast<Driver*>(hook)->first_ready_ == nullptr ? 1 : 0;
  }

  Count under_way_ = 0;
  Plan* first_ready_ = nullptr;
  Plan* last_ready_ = nullptr;
};

constinit Plan::Driver Plan::driver_;

weft_status Plan::start(weft_completion* completion) {
  completion_ = completion;
  rewind();
  if (advance()) {
    return outcome();
  }
  driver_.started();
  return WEFT_PENDING;
}

void Plan::unblocked() {
  driver_.enqueue(*this);
}

}  // namespace weft::basic
