// Active messages: frames that go to their context's listener, and wait for no match.
#pragma once

#include <weft/services/messages.h>

#include "p2p/message/envelope.hpp"
#include "p2p/message/frames.hpp"

namespace weft {

/// Hands over the messages that came early. Null ends the listening.
void listen(Context context, weft_listener* listener);

void deliver_active_message(Envelope envelope, Bytes payload);

void drop_active_messages();

}  // namespace weft
