// Writing and running a schedule.
#include "schedule.hpp"

#include <weft/services/communicators.h>
#include <weft/services/messages.h>
#include <weft/services/peers.h>

#include <utility>
#include <weft/setback.hpp>

namespace weft::basic {

bool Schedule::extend_last_copy(const weft_buffer& from, const weft_buffer& to) {
  if (steps_.size() == 0) {
    return false;
  }
  Step& last = last_step();
  if (last.action != Action::copy || last.then_wait || !follows(last.from, from) ||
      !follows(last.to, to) || size_of(last.from) != size_of(last.to) ||
      size_of(from) != size_of(to)) {
    return false;
  }
  last.from.count += from.count;
  last.to.count += to.count;
  return true;
}

void Schedule::work(std::function<void()> task) {
  tasks_.push_back(std::move(task));
  add(Action::work).rank = static_cast<int>(tasks_.size() - 1);
}

void Schedule::spoil() {
  spoiled_ = true;
  failure_ = WEFT_ERR_OTHER;
  reason_ = "an earlier part of the collective has failed";
}

[[gnu::flatten]] weft_status Schedule::run() {
  while (!advance(Gate::may_open)) {
    wait_for("the other ranks in a collective operation", [this] { return transfers_ == 0; });
  }
  return outcome();
}

void Schedule::rewind() {
  next_ = 0;
  waiting_ = false;
  spoiled_ = false;
  failure_ = WEFT_OK;
}

bool Schedule::advance(Gate gate) noexcept {
  return or_fatal([&] { return take_steps(gate); });
}

bool Schedule::take_steps(Gate gate) {
  while (!waiting_ || transfers_ == 0) {
    if (waiting_) {
      waiting_ = false;
      if (failure_ != WEFT_OK) [[unlikely]] {
        spoiled_ = true;
        next_ = is_setback(failure_) ? steps_.size() : next_;
      }
    }
    if (next_ == steps_.size()) {
      break;
    }
    Step& step = steps_[next_];
    if (step.action == Action::reduce && gate == Gate::kept && has_users_operation()) {
      unblocked();
      return false;
    }
    if (const weft_status status = begin(step); status == WEFT_PENDING) {
      ++transfers_;
    } else {
      end(step, status);
    }
    waiting_ = step.then_wait;
    ++next_;
  }
  blocked_ = transfers_ != 0;
  return !blocked_;
}

weft_status Schedule::outcome() const {
  return failure_ == WEFT_OK ? WEFT_OK : host->report->fail(failure_, reason_.c_str());
}

weft_status Schedule::begin(Step& step) {
  switch (step.action) {
    case Action::send: {
      const weft_buffer data = spoiled_ ? nothing() : step.from;
      // If it cannot start, as when no btl reaches the peer, the peer would wait for ever.
      return or_fatal([&] {
        return check(host->messages->send(step.communicator, step.rank, tag_, &data, &step));
      });
    }
    case Action::receive: {
      const weft_status status = host->messages->receive(step.communicator, step.rank, tag_,
                                                         &step.to, &step, &step.received);
      // Nor may a receive be left out. Any other failure comes after the message was taken.
      return status == WEFT_ERR_NO_MEM ? or_fatal([&] { return check(status); }) : status;
    }
    case Action::skip_if_failed:
      next_ += failure_ != WEFT_OK ? step.rank : 0;
      return WEFT_OK;
    case Action::copy:
      return spoiled_ ? WEFT_OK : host->data->copy(&step.from, &step.to);
    case Action::work:
      if (!spoiled_) {
        tasks_[step.rank]();
      }
      return WEFT_OK;
    case Action::reduce_reversed:
      if (!spoiled_) {
        host->data->kernel(operation_, step.to.type)(step.to.base, step.from.base, step.to.base,
                                                     step.to.count);
      }
      return WEFT_OK;
    default:
      return spoiled_ ? WEFT_OK : host->data->reduce_openly(operation_, &step.from, &step.to);
  }
}

void Schedule::end(const Step& step, weft_status status) {
  if (status != WEFT_OK ||
      (step.action == Action::receive && step.received < size_of(step.to) && exact_)) [[unlikely]] {
    note_failure(step, status);
  }
}

void Schedule::note_failure(const Step& step, weft_status status) {
  if (failure_ != WEFT_OK && (is_setback(failure_) || !is_setback(status))) {
    return;
  }
  const bool receiving = step.action == Action::receive;
  const bool too_short = status == WEFT_OK;
  failure_ = too_short ? WEFT_ERR_COUNT : status;
  if (receiving && (too_short || status == WEFT_ERR_TRUNCATE)) {
    reason_ = fmt::format(
        "expected {} bytes from {}, which sent {}; the counts and datatypes of all ranks must "
        "describe matching amounts of data",
        size_of(step.to),
        host->peers->describe(host->communicators->peer(step.communicator, step.rank)),
        !too_short           ? "more"
        : step.received == 0 ? "none or had already failed"
                             : "fewer");
  } else {
    reason_ = host->report->reason();
  }
}

void Schedule::transferred(weft_completion* completion, weft_status status) {
  const Step& step = *static_cast<Step*>(completion);
  Schedule& schedule = *step.schedule;
  or_fatal([&] {
    schedule.end(step, status);
    if (--schedule.transfers_ == 0 && schedule.blocked_) {
      schedule.blocked_ = false;
      schedule.unblocked();
    }
  });
}

}  // namespace weft::basic
