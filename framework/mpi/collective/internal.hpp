// Collectives on bytes, for the core's own use. They wait, and take their turn among the
// application's collectives on the same communicator.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "support/ref.hpp"

namespace weft {

class Communicator;

/// On an intercommunicator, returns once every rank of both groups has entered.
void barrier(Communicator& communicator);

/// Over an intracommunicator.
void broadcast(Communicator& communicator, std::span<std::byte> data, int root);

/// `all` has room for `mine.size()` bytes from every rank: of the remote group, on an
/// intercommunicator.
void allgather(Communicator& communicator, std::span<const std::byte> mine, void* all);

/// A private duplicate for a window or a file. If a rank cannot load the components of `framework`,
/// every rank fails.
Ref<Communicator> duplicate_and_load(Communicator& parent, std::string_view framework);

}  // namespace weft
