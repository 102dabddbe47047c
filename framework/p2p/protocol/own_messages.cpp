// Handing a message from a send to a receive of the same process.
#include "p2p/protocol/own_messages.hpp"

#include <vector>

#include "support/immortal.hpp"

namespace weft {

/// The sends whose messages are to get a copy of the data at the next progress.
class Lenders : private weft_progress_hook {
 public:
  constexpr Lenders() : weft_progress_hook{.poll = run, .descriptor = -1} {}

  void add(OwnSend& send) {
    send.place_among_lenders_ = sends_.size();
    sends_.push_back(&send);
    if (!std::exchange(hooked_, true)) {
      add_hook(*this);
    }
  }

  void remove(const OwnSend& send) {
    sends_.back()->place_among_lenders_ = send.place_among_lenders_;
    sends_[send.place_among_lenders_] = sends_.back();
    sends_.pop_back();
  }

 private:
  static int run(weft_progress_hook* hook) {
    auto& self = *static_cast<Lenders*>(hook);
    const bool busy = !self.sends_.empty();
    while (!self.sends_.empty()) {
      OwnSend& send = *self.sends_.back();
      self.sends_.pop_back();
      pack(send.buffer_, 0, send.message_->room());
      send.message_->lender = nullptr;
      send.complete();
    }
    self.hooked_ = false;
    remove_hook(self);
    return busy ? 1 : 0;
  }

  std::vector<OwnSend*> sends_;
  bool hooked_ = false;
};

namespace {

/// Up to this size, a second copy costs less than the request that might spare it.
constexpr Count longest_prompt_copy = 2048;

constinit Immortal<Lenders> lenders;

/// The channel keeps the credit, and the counts of traffic.
Channel& own_channel() {
  Channel& channel = Channel::of(Peer::self());
  channel.route();
  return channel;
}

void count_message(Channel& channel, Count size) {
  const auto bytes = static_cast<std::uint64_t>(size);
  channel.traffic().add({1, bytes, 1, bytes});
}

/// Another thread may be asleep in a probe.
void leave_unexpected(Message::Pointer message) {
  unexpected_messages->add(std::move(message));
  sleepers_have_news = true;
}

}  // namespace

void ReceiveRequest::accept_own(Envelope envelope, const Buffer& data) {
  const auto size = static_cast<std::size_t>(agree_on_size(envelope, data.size()));
  if (data.dense() && buffer_.dense() && size <= 16) {
    copy_bytes(buffer_.start(), data.start(), size);
  } else if (failure() == nullptr) {
    copy(data, buffer_);
  } else {
    std::vector<std::byte> fitting(size);
    pack(data, 0, fitting);
    unpack(buffer_, 0, fitting);
  }
  complete();
}

void pass_to_self(Envelope envelope, const Buffer& buffer, ReceiveRequest& receive) {
  count_message(own_channel(), buffer.size());
  receive.accept_own(envelope, buffer);
}

bool send_to_self_at_once(Envelope envelope, const Buffer& buffer, SendMode mode) {
  Channel& channel = own_channel();
  const Count size = buffer.size();
  if (ReceiveRequest* receive = ReceiveRequest::match(envelope)) {
    or_fatal([&] { receive->accept_own(envelope, buffer); });
  } else if (mode == SendMode::standard && size <= longest_prompt_copy &&
             channel.take_credit(size)) {
    Message::Pointer message =
        Message::make_blank(channel.peer(), FrameKind::eager, envelope, size);
    pack(buffer, 0, message->room());
    leave_unexpected(std::move(message));
  } else {
    return false;
  }
  count_message(channel, size);
  return true;
}

void OwnSend::end_interrupted() {
  std::vector<OwnSend*> taken;
  for (Message* message : unexpected_messages->all()) {
    OwnSend* send = message->lender;
    if (send != nullptr && !send->buffered() &&
        send->interruption(ContextUse::program) != nullptr) {
      unexpected_messages->take(*message);
      taken.push_back(send);
    }
  }
  for (OwnSend* send : taken) {
    send->end_in(*send->interruption(ContextUse::program));
  }
}

void OwnSend::start() {
  Channel& channel = own_channel();
  Peer& self = channel.peer();
  collect_credit(self);
  if (send_to_self_at_once(envelope_, buffer_, mode_)) {
    complete();
    return;
  }
  const Count size = buffer_.size();
  Message::Pointer message;
  if (mode_ == SendMode::standard && channel.take_credit(size)) {
    message = Message::make_blank(self, FrameKind::eager, envelope_, size);
    lenders->add(*this);
  } else {
    const Announcement announcement{size, id(), Announcement::Follows::nothing};
    message = Message::make(self, FrameKind::announcement, envelope_, bytes_of(announcement));
  }
  message->lender = this;
  message_ = message.get();
  leave_unexpected(std::move(message));
  count_message(channel, size);
}

void OwnSend::hand_to(ReceiveRequest& receive) {
  if (buffered()) {
    lenders->remove(*this);
    own_channel().consumed(buffer_.size());
  }
  receive.accept_own(envelope_, buffer_);
  complete();
}

void OwnSend::cancel() {
  // A matched probe may have taken the message.
  if (!buffered() && unexpected_messages->announcement(Peer::self(), id()) != nullptr) {
    unexpected_messages->take(*message_);
    outcome.cancelled = true;
    complete();
  }
}

std::optional<Transfer> OwnSend::transfer() const {
  return Transfer{envelope_, buffer_, &Peer::self(), own_channel().spent_credit(buffer_.size())};
}

}  // namespace weft
