// Writing and running a schedule.
#include "schedule.hpp"

#include <weft/services/communicators.h>
#include <weft/services/messages.h>
#include <weft/services/peers.h>

#include <algorithm>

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
  if (!same && size_of(from) != 0) {
    add(Action::copy, nullptr, 0, from, to);
  }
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

weft_buffer Schedule::scratch(Count bytes) {
  if (bytes <= std::ssize(own_scratch_) - own_scratch_used_) {
    constexpr Count alignment = alignof(std::max_align_t);
    std::byte* memory = own_scratch_.data() + own_scratch_used_;
    own_scratch_used_ += (bytes + alignment - 1) & -alignment;
    return {memory, bytes, host->data->byte()};
  }
  if (scratch_taken_ == scratch_.size() || scratch_[scratch_taken_].size < bytes) {
    scratch_.insert(scratch_.begin() + static_cast<std::ptrdiff_t>(scratch_taken_),
                    {std::make_unique_for_overwrite<std::byte[]>(bytes), bytes});
  }
  return {scratch_[scratch_taken_++].memory.get(), bytes, host->data->byte()};
}

weft_buffer Schedule::scratch_like(const weft_buffer& model) {
  // A user's function may assign whole structs, with padding that the type leaves out.
  constexpr Count padding = 64;
  const weft_datatype& type = *model.type;
  const Count last_item = std::max<Count>(model.count - 1, 0) * type.extent;
  const Count lowest = (type.true_lower_bound + std::min<Count>(last_item, 0)) & -padding;
  const Count highest = type.true_lower_bound + type.true_extent + std::max<Count>(last_item, 0);
  return {offset_by(scratch(highest - lowest + padding).base, -lowest), model.count, model.type};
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
