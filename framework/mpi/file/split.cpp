// What the io does at once fails in the call that begins the access, and the rest in the other.
#include "mpi/file/split.hpp"

#include "mca/answers.hpp"

namespace weft {

SplitAccess::SplitAccess(File& file, Direction direction, Start start, const Buffer& memory)
    : weft_completion{[](weft_completion* self, weft_status status) {
        or_fatal([&] { static_cast<SplitAccess*>(self)->note_end(status); });
      }},
      file_(file),
      reads_at_own_pointer_(direction == Direction::read && start.kind == Start::Kind::own_pointer),
      access_(file, direction, Company::collective, start, memory) {}

void SplitAccess::begin() {
  bool pending = false;
  access_.step([&] {
    // The other ranks are on their way into the io, and would wait for this one.
    ticket_ = or_fatal([&] { return file_.pending.add(reads_at_own_pointer_); });
    const weft_status status = access_.start(this);
    pending = status == WEFT_PENDING;
    if (pending) {
      return;
    }
    file_.pending.remove(*std::exchange(ticket_, std::nullopt));
    if (check(status) == WEFT_DECLINED) {
      access_.perform();
    }
    delivered_ = access_.deliver();
  });
  if (!pending) {
    access_.settle_pointer(true);
  }
}

void SplitAccess::note_end(weft_status status) {
  if (status != WEFT_OK) {
    failure_ = failure_in_completion(status, file_.any_entry());
    access_.note_failure(*failure_);
  }
  access_.settle_pointer(status == WEFT_OK);
  file_.pending.remove(*std::exchange(ticket_, std::nullopt));
}

void SplitAccess::await_io() const {
  wait_for("a split collective access to end", [&] { return !ticket_; });
}

Count SplitAccess::end() {
  await_io();
  access_.step([&] {
    if (failure_) {
      throw Error(*failure_);
    }
    if (!delivered_) {
      delivered_ = access_.deliver();
    }
  });
  return *delivered_;
}

}  // namespace weft
