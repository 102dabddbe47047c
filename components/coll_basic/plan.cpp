// Advancing plans. A transfer ends during progress, perhaps on the background thread, where no
// user's operation may run. So the steps that follow it are an errand.
#include "plan.hpp"

#include <pthread.h>

#include <utility>
#include <weft/plugin.hpp>

namespace weft::basic {

Plan::Plan(int tag, const weft_operation* operation, PersistentPlans* others)
    : Schedule(tag, operation), weft_errand{.run = go_on}, others_(others) {
  if (others_ != nullptr) {
    entry_ = others_->emplace(tag, this);
  }
}

Plan::~Plan() {
  if (others_ != nullptr) {
    others_->erase(entry_);
  }
}

void Plan::require_tag_alone() const {
  const auto [first, last] = others_->equal_range(entry_->first);
  for (auto other = first; other != last; ++other) {
    if (other->second->completion_ != nullptr) {
      fail(WEFT_ERR_OTHER,
           "two persistent collectives that were made millions of others apart on one communicator "
           "have the same tag, "
           "and cannot be active together; make the long-lived one on a duplicate");
    }
  }
}

weft_status Plan::start(weft_completion* completion) {
  if (others_ != nullptr) {
    require_tag_alone();
    rewind();
  }
  thread = has_users_operation() ? pthread_self() : 0;
  if (advance(Gate::kept)) {
    return outcome();
  }
  completion_ = completion;
  return WEFT_PENDING;
}

void Plan::unblocked() {
  if (only_waits()) {
    go_on(this);
  } else {
    host->progress->add_errand(this);
  }
}

void Plan::go_on(weft_errand* errand) {
  Plan& plan = *static_cast<Plan*>(errand);
  if (plan.advance(Gate::may_open)) {
    weft_completion* completion = std::exchange(plan.completion_, nullptr);
    completion->done(completion, plan.outcome());
  }
}

}  // namespace weft::basic
