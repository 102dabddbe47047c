// Advancing plans. A queue has work only when another rank has posted or finished a round, and that
// rank rings the doorbell, so its hook is a watch.
#include "plan.hpp"

#include <weft/services/communicators.h>
#include <weft/services/peers.h>

#include <utility>

namespace weft::shm {

Plan::~Plan() {
  if (departures != nullptr) {
    departures->fetch_add(1, std::memory_order_release);
  }
}

void Queue::watch_for_failures() {
  static constinit weft_failure_watch watch{[](weft_failure_watch*) { troubled_ = true; }};
  // An interruption that came earlier, and has yet to take effect, calls the watch when it does.
  troubled_ = host->peers->failed(0) != nullptr;
  host->peers->add_failure_watch(&watch);
}

weft_status Queue::start(Plan& plan, weft_completion* completion) {
  const RoundNumber first = lane_.begin_call(plan.outline().rounds);
  plan.state_ = {.completion = completion, .first = first, .end = lane_.next()};
  const bool alone = oldest_ == nullptr;
  (alone ? oldest_ : newest_->state_.next) = &plan;
  newest_ = &plan;
  if (posting_ == nullptr) {
    posting_ = &plan;
  }
  if (!alone) {
    post_first_rounds();
    return WEFT_PENDING;
  }
  const weft_status status = advance_oldest();
  if (status == WEFT_PENDING) {
    host->progress->add_watch(this);
  }
  return status;
}

int Queue::poll_plans(weft_progress_hook* self) {
  Queue& queue = *static_cast<Queue*>(self);
  queue.moved_ = false;
  while (true) {
    weft_completion* completion = queue.oldest_->state_.completion;
    const weft_status status = queue.advance_oldest();
    if (status == WEFT_PENDING) {
      return queue.moved_ ? 1 : 0;
    }
    // The completion of the last plan may end the queue.
    if (queue.oldest_ == nullptr) {
      host->progress->remove_hook(self);
      completion->done(completion, status);
      return 1;
    }
    queue.moved_ = true;
    completion->done(completion, status);
  }
}

/// Returns whether there was room.
bool Queue::post_next(Plan& plan) {
  Plan::State& state = plan.state_;
  const RoundNumber number = state.first + state.posted;
  const Lane::Place place = lane_.place_for(number, plan.share(state.posted));
  if (const int laggard = lane_.laggard(place, state.first); laggard >= 0) {
    awaited_ = laggard;
    return false;
  }
  lane_.post(number, place, plan.outline().flow, plan.outline().signature, [&](std::byte* to) {
    or_fatal([&] { plan.post(state.posted, to, lane_.round(number - 1)); });
  });
  lane_.wake_others();
  if (++state.posted == plan.outline().rounds) {
    posting_ = state.next;
  }
  moved_ = true;
  return true;
}

void Queue::post_first_rounds() {
  while (posting_ != nullptr && posting_->state_.posted == 0 && post_next(*posting_)) {
  }
}

/// Whether the round to be collected is all there. Fails unless its posts are of the same call.
bool Queue::has_arrived(Plan& plan) {
  Plan::State& state = plan.state_;
  const Round posts = lane_.round(state.first + state.collected);
  for (const int sources = plan.sources(state.collected); state.arrived < sources;
       ++state.arrived) {
    if (!posts.posted(state.arrived)) {
      awaited_ = state.arrived;
      return false;
    }
    if (posts.signature(state.arrived) != plan.outline().signature) [[unlikely]] {
      fail_mismatch(plan.outline().signature, posts.signature(state.arrived), state.arrived);
    }
  }
  return true;
}

/// Takes the steps that `run` does, until one would wait. Returns whether the plan is over.
bool Queue::advance(Plan& plan) {
  Plan::State& state = plan.state_;
  const Count rounds = plan.outline().rounds;
  while (state.posted > 0 && has_arrived(plan) && (state.posted == rounds || post_next(plan))) {
    const RoundNumber number = state.first + state.collected;
    if (state.arrived == lane_.ranks && state.collected > 0) {
      lane_.settle(number - 2);
    }
    plan.collect(state.collected, lane_.round(number));
    if (++state.collected == rounds) {
      return true;
    }
    lane_.finish_round(number);
    state.arrived = 0;
    moved_ = true;
  }
  return false;
}

/// Throws if the oldest plan, which has just been held up, would wait for ever.
void Queue::require_hope() const {
  check(host->communicators->interruption(lane_.communicator));
  const weft_peer* peer = host->communicators->peer(lane_.communicator, awaited_);
  if (const char* reason = host->peers->failure(peer)) {
    fail(WEFT_ERR_PROC_ABORTED, "{}", reason);
  }
}

/// Unless the answer is WEFT_PENDING, the plan has left the queue.
weft_status Queue::advance_oldest() {
  Plan& plan = *oldest_;
  const weft_status status = guarded([&]() -> weft_status {
    post_first_rounds();
    if (advance(plan)) {
      return WEFT_OK;
    }
    if (troubled_) [[unlikely]] {
      require_hope();
    }
    return WEFT_PENDING;
  });
  if (status != WEFT_PENDING) {
    oldest_ = plan.state_.next;
    if (posting_ == &plan) {
      posting_ = oldest_;
    }
    lane_.finish_call(plan.state_.end);
  }
  return status;
}

}  // namespace weft::shm
