// Finding such messages, and handing their credit back.
#include "p2p/protocol/discard.hpp"

#include "p2p/matching/matching.hpp"
#include "p2p/transport/channel.hpp"

namespace weft {

void discard_messages(const std::function<bool(Context)>& is_dead) {
  for (Message* message : unexpected_messages->all()) {
    Peer& sender = message->sender();
    const bool is_whole = message->kind() == FrameKind::eager && message->lender == nullptr;
    if ((is_whole || sender.failure() != nullptr) && is_dead(message->envelope().context)) {
      const Message::Pointer last_use = unexpected_messages->take(*message);
      if (is_whole && sender.connection) {
        Channel::of(sender).consumed(std::ssize(message->payload()));
      }
    }
  }
}

}  // namespace weft
