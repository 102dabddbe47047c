// Writing and running a schedule.
#include "schedule.hpp"

#include <weft/services/communicators.h>
#include <weft/services/messages.h>
#include <weft/services/peers.h>

#include <utility>

namespace weft::basic {

void Schedule::add(Action action, weft_communicator* communicator, int rank,
                   const weft_buffer& from, const weft_buffer& to) {
  steps_.push_back({{transferred}, this, action, rank, communicator, from, to, 0});
}

void Schedule::send(weft_communicator* communicator, int rank, const weft_buffer& from) {
  add(Action::send, communicator, rank, from, {});
}

void Schedule::receive(weft_communicator* communicator, int rank, const weft_buffer& to) {
  add(Action::receive, communicator, rank, {}, to);
}

void Schedule::wait() {
  add(Action::wait, nullptr, 0, {}, {});
}

void Schedule::copy(const weft_buffer& from, const weft_buffer& to) {
  const bool same = from.base == to.base && from.type == to.type && from.count == to.count;
  if (same || size_of(from) == 0) {
    return;
  }
  // The blocks of many ranks mostly follow each other, and then take one step.
  Step* last = steps_.size() != 0 ? &steps_[steps_.size() - 1] : nullptr;
  if (last != nullptr && last->action == Action::copy && follows(last->from, from) &&
      follows(last->to, to) && size_of(last->from) == size_of(last->to) &&
      size_of(from) == size_of(to)) {
    last->from.count += from.count;
    last->to.count += to.count;
  } else {
    add(Action::copy, nullptr, 0, from, to);
  }
}

void Schedule::work(std::function<void()> task) {
  tasks_.push_back(std::move(task));
  add(Action::work, nullptr, static_cast<int>(tasks_.size() - 1), {}, {});
}

void Schedule::reduce(const weft_buffer& from, const weft_buffer& to) {
  if (size_of(from) != 0) {
    add(Action::reduce, nullptr, 0, from, to);
  }
}

void Schedule::reduce_reversed(const weft_buffer& from, const weft_buffer& to) {
  if (size_of(from) != 0) {
    add(Action::reduce_reversed, nullptr, 0, from, to);
  }
}

void Schedule::spoil() {
  spoiled_ = true;
  failure_ = WEFT_ERR_OTHER;
  reason_ = "an earlier part of the collective has failed";
}

weft_status Schedule::run() {
  while (!advance(Gate::may_open)) {
    wait_for("the other ranks in a collective operation", [this] { return transfers_ == 0; });
  }
  return outcome();
}

void Schedule::rewind() {
  next_ = 0;
  spoiled_ = false;
  failure_ = WEFT_OK;
}

bool Schedule::advance(Gate gate) noexcept {
  return or_fatal([&] { return take_steps(gate); });
}

bool Schedule::take_steps(Gate gate) {
  for (; next_ < steps_.size(); ++next_) {
    Step& step = steps_[next_];
    if (step.action == Action::wait) {
      if (transfers_ != 0) {
        break;
      }
      spoiled_ = failure_ != WEFT_OK;
    } else if (step.action == Action::skip_if_failed) {
      next_ += failure_ != WEFT_OK ? step.rank : 0;
    } else if (step.action == Action::reduce && gate == Gate::kept && has_users_operation()) {
      unblocked();
      return false;
    } else if (const weft_status status = begin(step); status == WEFT_PENDING) {
      ++transfers_;
    } else {
      end(step, status);
    }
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
  const bool receiving = step.action == Action::receive;
  const bool too_short =
      status == WEFT_OK && receiving && exact_ && step.received < size_of(step.to);
  if ((status == WEFT_OK && !too_short) || failure_ != WEFT_OK) [[likely]] {
    return;
  }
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
