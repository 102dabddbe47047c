// Communicator ids. They are 62 well-mixed bits, so the ranks need no search for one that is free
// everywhere: among a million communicators alive in one process, two are equal with a chance of
// one in ten million.
#pragma once

#include <weft/services/peers.h>

#include <cstdint>
#include <string_view>

#include "p2p/message/envelope.hpp"

namespace weft {

/// An id that depends on `parent` and `salt` alone.
Context derive_id(Context parent, std::uint64_t salt);
Context derive_id(Context parent, std::string_view salt);
Context derive_id(Context parent, weft_process_name salt);

/// A new id, for this process to tell the other members.
Context draw_id();

}  // namespace weft
