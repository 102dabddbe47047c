// The parts go to the receive that matched the heading, or else into an unexpected message.
#include "p2p/protocol/assembly.hpp"

#include "p2p/protocol/receive.hpp"

namespace weft {
namespace {

/// No other message from the same sender can have come since the heading, so the order holds.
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

}  // namespace

void begin_assembly(Channel& channel, Envelope envelope, Count size) {
  Channel::Assembly& assembly = channel.assembly = {.size = size};
  if (ReceiveRequest* request = ReceiveRequest::match(envelope)) {
    request->agree_on_size(envelope, size);
    assembly.receive = request;
  } else {
    assembly.message = Message::make_blank(channel.peer(), FrameKind::eager, envelope, size);
  }
}

bool continue_assembly(Channel& channel, Bytes data) {
  Channel::Assembly& assembly = channel.assembly;
  const Count offset = assembly.arrived;
  assembly.arrived += static_cast<Count>(data.size());
  if (assembly.arrived > assembly.size) [[unlikely]] {
    return false;  // Its heading came on an earlier connection.
  }
  const bool last = assembly.arrived == assembly.size;
  if (assembly.message) {
    std::memcpy(assembly.message->room().data() + offset, data.data(), data.size());
    return last && deliver_assembled(std::move(assembly.message));
  }
  auto* request = static_cast<ReceiveRequest*>(assembly.receive);
  request->store_what_fits(offset, data);
  if (!last) {
    return false;
  }
  assembly.receive = nullptr;
  const bool enough = request->ends_turn();
  channel.consumed(assembly.size);
  request->complete();
  return enough;
}

}  // namespace weft
