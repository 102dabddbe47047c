// What `mpi_check` remembers of freed communicators, for which messages may still be waiting.
#pragma once

#include <string>
#include <unordered_map>

#include "p2p/message/envelope.hpp"
#include "support/immortal.hpp"

namespace weft {

/// The program's name for each, which may be empty, by the context of its messages.
inline Immortal<std::unordered_map<Context, std::string>> freed_communicators;

}  // namespace weft
