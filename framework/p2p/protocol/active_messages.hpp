// Active messages: frames that go to their context's listener, and wait for no match.
#pragma once

#include <weft/services/messages.h>

#include <unordered_map>
#include <vector>

#include "p2p/message/envelope.hpp"
#include "p2p/message/frames.hpp"
#include "support/immortal.hpp"

namespace weft {

class ActiveMessages {
 public:
  /// Hands over the messages that came early. Null ends the listening.
  void listen(Context context, weft_listener* listener);
  void deliver(Envelope envelope, Bytes payload);
  void clear();

 private:
  struct Parked {
    Envelope envelope;
    std::vector<std::byte> payload;
  };
  struct Audience {
    weft_listener* listener = nullptr;
    std::vector<Parked> parked;
  };

  /// Messages come in runs for one context, so its listener is kept at hand.
  Context recent_context_ = 0;
  weft_listener* recent_listener_ = nullptr;
  std::unordered_map<Context, Audience> audiences_;
  /// A listener is promised an aligned payload, and a btl need not deliver one.
  std::vector<std::byte> realigned_;
};

inline Immortal<ActiveMessages> active_messages;

}  // namespace weft
