// Finding an active message's listener, and parking the message until there is one.
#include "p2p/protocol/active_messages.hpp"

#include <unordered_map>
#include <utility>
#include <vector>
#include <weft/plugin.hpp>

#include "support/immortal.hpp"

namespace weft {
namespace {

struct ParkedMessage {
  Envelope envelope;
  std::vector<std::byte> payload;
};

struct Audience {
  weft_listener* listener = nullptr;
  std::vector<ParkedMessage> parked;
};

Immortal<std::unordered_map<Context, Audience>> audiences;

/// Messages come in runs for one context, so its listener is kept at hand.
constinit Context recent_context = 0;
constinit weft_listener* recent_listener = nullptr;

}  // namespace

void listen(Context context, weft_listener* listener) {
  recent_listener = nullptr;
  if (listener == nullptr) {
    audiences->erase(context);
    return;
  }
  Audience& audience = (*audiences)[context];
  audience.listener = listener;
  for (const ParkedMessage& message : std::exchange(audience.parked, {})) {
    deliver_active_message(message.envelope, message.payload);
  }
}

void deliver_active_message(Envelope envelope, Bytes payload) {
  if (recent_listener == nullptr || recent_context != envelope.context) [[unlikely]] {
    Audience& audience = (*audiences)[envelope.context];
    if (audience.listener == nullptr) {
      audience.parked.push_back({envelope, {payload.begin(), payload.end()}});
      return;
    }
    recent_context = envelope.context;
    recent_listener = audience.listener;
  }
  check(recent_listener->receive(recent_listener, envelope.source, envelope.tag, payload.data(),
                                 payload.size()));
}

void drop_active_messages() {
  recent_listener = nullptr;
  audiences->clear();
}

}  // namespace weft
