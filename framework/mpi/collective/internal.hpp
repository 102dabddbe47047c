// Collectives on bytes, for the core's own use. They wait, and take their turn among the
// application's collectives on the same communicator.
#pragma once

#include <cstddef>
#include <span>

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

/// Over an intracommunicator. Each value becomes the highest that any rank has in its place.
void maximise(Communicator& communicator, std::span<int> values);

/// A private duplicate for a window or a file, which is ready for collectives.
Ref<Communicator> duplicate_for_components(Communicator& parent);

}  // namespace weft
