// Dropping unexpected messages that no receive will ever take.
#pragma once

#include <functional>

#include "p2p/message/envelope.hpp"

namespace weft {

/// Leaves those whose senders still wait, as they take them back themselves.
void discard_messages(const std::function<bool(Context)>& is_dead);

}  // namespace weft
