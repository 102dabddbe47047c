// Sending and receiving the blocks that are too long for a post. Ranks make their blocking calls in
// one order, and a pair has one such block each way in a call, so one tag does for all.
#include "deliveries.hpp"

#include <weft/services/messages.h>

#include "call.hpp"

namespace weft::shm {

Deliveries::Message& Deliveries::add_message(int source, Count room) {
  ++under_way_;
  return messages_.emplace_front(Message{{delivered}, this, source, room, 0});
}

// If a message cannot start, the peer would wait for ever.
void Deliveries::send(int target, const weft_buffer& block) noexcept {
  or_fatal([&] {
    Message& message = add_message(-1, 0);
    if (check(host->messages->send(members_.communicator, target, first_tag, &block, &message)) !=
        WEFT_PENDING) {
      delivered(&message, WEFT_OK);
    }
  });
}

void Deliveries::receive(int source, const weft_buffer& room) noexcept {
  or_fatal([&] {
    Message& message = add_message(source, size_of(room));
    const weft_status status = host->messages->receive(members_.communicator, source, first_tag,
                                                       &room, &message, &message.received);
    // Any other failure comes after the message was taken.
    if ((status == WEFT_ERR_NO_MEM ? check(status) : status) != WEFT_PENDING) {
      delivered(&message, status);
    }
  });
}

void Deliveries::delivered(weft_completion* completion, weft_status status) {
  const Message& message = *static_cast<Message*>(completion);
  Deliveries& all = *message.deliveries;
  --all.under_way_;
  if (message.source >= 0 && status == WEFT_ERR_TRUNCATE) {
    all.note_misfit(message.source, true, message.room);
  } else if (message.source >= 0 && status == WEFT_OK) {
    all.accepts(message.source, message.received, message.room);
  } else {
    all.note(status);
  }
}

void Deliveries::note_misfit(int source, bool longer, Count room) noexcept {
  or_fatal([&] {
    note_failure(longer ? WEFT_ERR_TRUNCATE : WEFT_ERR_COUNT,
                 fmt::format("expected {} bytes from rank {} of the communicator, which sent {}; "
                             "the counts and datatypes of all ranks must describe matching amounts "
                             "of data",
                             room, source, longer ? "more" : "fewer")
                     .c_str());
  });
}

void Deliveries::note_failure(weft_status status, const char* reason) noexcept {
  if (!reason_) {
    failure_ = status;
    reason_ = or_fatal([&] { return std::make_unique<std::string>(reason); });
  }
}

void Deliveries::await_interrupted() const {
  if (under_way_ != 0 && host->communicators->interruption(members_.communicator) == WEFT_OK) {
    or_fatal([] { throw; });
  }
  wait_for(Call::others, [this] { return under_way_ == 0; });
}

void Deliveries::wait_and_report() const {
  wait_for(Call::others, [this] { return under_way_ == 0; });
  if (reason_) {
    fail(failure_, "{}", *reason_);
  }
}

}  // namespace weft::shm
