// Finding an active message's listener, and parking the message until there is one.
#include "p2p/protocol/active_messages.hpp"

#include <utility>
#include <weft/plugin.hpp>

namespace weft {

void ActiveMessages::listen(Context context, weft_listener* listener) {
  recent_listener_ = nullptr;
  if (listener == nullptr) {
    audiences_.erase(context);
    return;
  }
  Audience& audience = audiences_[context];
  audience.listener = listener;
  for (const Parked& message : std::exchange(audience.parked, {})) {
    deliver(message.envelope, message.payload);
  }
}

void ActiveMessages::deliver(Envelope envelope, Bytes payload) {
  if (recent_listener_ == nullptr || recent_context_ != envelope.context) [[unlikely]] {
    Audience& audience = audiences_[envelope.context];
    if (audience.listener == nullptr) {
      audience.parked.push_back({envelope, {payload.begin(), payload.end()}});
      return;
    }
    recent_context_ = envelope.context;
    recent_listener_ = audience.listener;
  }
  if (reinterpret_cast<std::uintptr_t>(payload.data()) % sizeof(std::uint64_t) != 0) [[unlikely]] {
    realigned_.assign(payload.begin(), payload.end());
    payload = realigned_;
  }
  check(recent_listener_->receive(recent_listener_, envelope.source, envelope.tag, payload.data(),
                                  payload.size()));
}

void ActiveMessages::clear() {
  recent_listener_ = nullptr;
  audiences_.clear();
}

}  // namespace weft
