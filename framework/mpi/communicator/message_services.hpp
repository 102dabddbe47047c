// The message services: components' own messages, apart from the application's.
#pragma once

#include <weft/services/messages.h>

namespace weft {

extern const weft_message_services message_services;

}  // namespace weft
