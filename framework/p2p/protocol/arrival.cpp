// Sorting frames by kind.
#include "p2p/protocol/arrival.hpp"

#include "p2p/protocol/active_messages.hpp"
#include "p2p/protocol/assembly.hpp"
#include "p2p/protocol/receive.hpp"
#include "p2p/protocol/send.hpp"

namespace weft {
namespace {

/// Returns whether the frames behind this one are better left in the btl for now.
template <FrameKind kind>
bool deliver_message(Peer& sender, Envelope envelope, Bytes payload) {
  ReceiveRequest* request = ReceiveRequest::match(envelope);
  if (request == nullptr) {
    unexpected_messages->add(Message::make(sender, kind, envelope, payload));
    return false;
  }
  const bool enough = request->ends_turn();
  if constexpr (kind == FrameKind::eager) {
    request->accept_eager(sender, envelope, payload);
  } else {
    request->accept_announcement(sender, envelope, payload);
  }
  return enough;
}

void deliver_signed_message(Peer& sender, FrameKind kind, Envelope envelope, Bytes payload) {
  Message::Pointer message = Message::make(sender, kind, envelope, payload);
  message->signature = Channel::of(sender).take_signature();
  if (ReceiveRequest* request = ReceiveRequest::match(envelope)) {
    request->accept(*message);
    return;
  }
  if (message->signature && on_early_message != nullptr) {
    on_early_message(*message);
  }
  unexpected_messages->add(std::move(message));
}

/// If a receive has matched the send, its own answer is on the way.
void cancel_announcement(Peer& sender, RequestId send) {
  if (Message* found = unexpected_messages->announcement(sender, send)) {
    const Message::Pointer message = unexpected_messages->take(*found);
    const auto announcement = leading<Announcement>(message->payload());
    if (announcement.follows == Announcement::Follows::data) {
      Channel::of(sender).consumed(announcement.size);
    }
    Channel::of(sender).post(FrameKind::finish, {{send, 1}});
  }
}

[[gnu::noinline]] bool deliver_other(Peer& sender, FrameKind kind, weft_frame_header header,
                                     Bytes payload) {
  const auto [first, other] = header.words;
  switch (kind) {
    case FrameKind::announcement:
      // Credit that was kept back from a silent peer may be why this one is announced.
      Channel::of(sender).return_credit_if_due();
      return deliver_message<FrameKind::announcement>(sender, Envelope::from(header), payload);
    case FrameKind::first_part:
      begin_assembly(Channel::of(sender), Envelope::from(header), payload);
      return false;
    case FrameKind::later_part:
      return continue_assembly(Channel::of(sender), first, other, payload);
    case FrameKind::clearance:
      if (SendRequest* send = SendRequest::announced(Channel::of(sender), first)) {
        send->on_clearance(other, leading<Count>(payload));
      }
      return false;
    case FrameKind::fragment:
      if (ReceiveRequest* receive = ReceiveRequest::cleared(Channel::of(sender), first)) {
        receive->on_fragment(other, payload);
      }
      return false;
    case FrameKind::finish:
      if (SendRequest* send = SendRequest::announced(Channel::of(sender), first)) {
        send->on_finish(other != 0);
      }
      return posted_receives->empty();
    case FrameKind::cancellation:
      cancel_announcement(sender, leading<RequestId>(payload));
      return false;
    case FrameKind::credit:
      Channel::of(sender).add_credit(first);
      return false;
    case FrameKind::signature:
      Channel::of(sender).keep_signature(leading<Signature>(payload));
      return false;
    case FrameKind::parting:
      Channel::of(sender).parting.on_frame();
      return false;
    case FrameKind::active:
      active_messages->deliver(Envelope::from(header), payload);
      return false;
    default:
      fail(WEFT_ERR_INTERN, "a frame from {} has the unknown kind {}; the btl has damaged it",
           sender.describe(), static_cast<std::uint32_t>(kind));
  }
}

[[gnu::noinline, gnu::cold]] bool deliver_warily(Peer& sender, FrameKind kind,
                                                 weft_frame_header header, Bytes payload) {
  if (Channel::of(sender).drops_frames()) {
    return false;
  }
  // An adapter may have written it.
  mark_defined({const_cast<std::byte*>(payload.data()), payload.size()});
  if (kind != FrameKind::eager && kind != FrameKind::announcement) {
    return deliver_other(sender, kind, header, payload);
  }
  if (kind == FrameKind::announcement) {
    Channel::of(sender).return_credit_if_due();
  }
  deliver_signed_message(sender, kind, Envelope::from(header), payload);
  return false;
}

[[gnu::noinline, gnu::flatten]] int deliver_any(Peer& sender, FrameKind kind,
                                                weft_frame_header header, const void* payload,
                                                std::size_t size) noexcept {
  return or_fatal([&] {
    Channel& channel = Channel::of(sender);
    channel.count_received(size);
    const Bytes bytes(static_cast<const std::byte*>(payload), size);
    if (channel.wary()) [[unlikely]] {
      return deliver_warily(sender, kind, header, bytes);
    }
    return kind == FrameKind::eager
               ? deliver_message<FrameKind::eager>(sender, Envelope::from(header), bytes)
               : deliver_other(sender, kind, header, bytes);
  });
}

}  // namespace

/// A few bytes for the oldest receive are the commonest frame, and need no call and no stack.
int deliver_frame(weft_peer* from, std::uint32_t kind, weft_frame_header header,
                  const void* payload, std::size_t size) noexcept {
  Peer& sender = *static_cast<Peer*>(from);
  if (static_cast<FrameKind>(kind) == FrameKind::eager && size <= few_bytes && sender.connection) {
    Channel& channel = Channel::of(sender);
    const Envelope envelope = Envelope::from(header);
    ReceiveRequest* request = ReceiveRequest::next_in_line();
    if (request != nullptr && request->takes_plainly(envelope, size) && !channel.wary() &&
        channel.consumed_quietly(size)) [[likely]] {
      channel.count_received(size);
      return request->accept_plainly(envelope, Bytes(static_cast<const std::byte*>(payload), size));
    }
  }
  return deliver_any(sender, static_cast<FrameKind>(kind), header, payload, size);
}

}  // namespace weft
