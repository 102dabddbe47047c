// The parts go to the receive that matched the first part, or else into an unexpected message.
#include "p2p/protocol/assembly.hpp"

#include "p2p/protocol/receive.hpp"

namespace weft {
namespace {

/// No other message from the same sender can have come since the first part, so the order holds.
bool deliver_assembled(Message::Pointer message) {
  ReceiveRequest* request = ReceiveRequest::match(message->envelope());
  if (request == nullptr) {
    unexpected_messages->add(std::move(message));
    return false;
  }
  const bool enough = request->ends_turn();
  request->accept(*message);
  return enough;
}

/// The message's size comes only with its second part. No part is longer than the first, so a
/// message in two parts stays where it is.
Message::Pointer keep_first_part(Peer& sender, Envelope envelope, Bytes data) {
  Message::Pointer message =
      Message::make_blank(sender, FrameKind::eager, envelope, 2 * data.size());
  message->resize(data.size());
  std::ranges::copy(data, message->room().begin());
  return message;
}

void keep_part(Message::Pointer& message, Count size, Count offset, Bytes data) {
  if (!message->resize(size)) {
    Message::Pointer whole =
        Message::make_blank(message->sender(), FrameKind::eager, message->envelope(), size);
    std::ranges::copy(message->payload(), whole->room().begin());
    message = std::move(whole);
  }
  std::ranges::copy(data, message->room().begin() + offset);
}

}  // namespace

void begin_assembly(Channel& channel, Envelope envelope, Bytes data) {
  // A memory checker must hear of the whole size before any part is stored.
  if (ReceiveRequest* request = under_checker() ? nullptr : ReceiveRequest::match(envelope)) {
    request->store_what_fits(0, data);
    channel.assembly = {.receive = request, .envelope = envelope};
  } else {
    channel.assembly = {.message = keep_first_part(channel.peer(), envelope, data)};
  }
}

bool continue_assembly(Channel& channel, Count size, Count offset, Bytes data) {
  Channel::Assembly& assembly = channel.assembly;
  const bool last = offset + static_cast<Count>(data.size()) == size;
  if (assembly.message) {
    keep_part(assembly.message, size, offset, data);
    return last && deliver_assembled(std::move(assembly.message));
  }
  auto* request = static_cast<ReceiveRequest*>(assembly.receive);
  if (request == nullptr) [[unlikely]] {
    return false;  // The first part came on an earlier connection.
  }
  request->store_what_fits(offset, data);
  if (!last) {
    return false;
  }
  assembly.receive = nullptr;
  const bool enough = request->ends_turn();
  request->agree_on_size(assembly.envelope, size);
  channel.consumed(size);
  request->complete();
  return enough;
}

}  // namespace weft
