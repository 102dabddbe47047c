// A rank's dealings with its node's collector, which keeps the board where mpirun does not. A job
// runs as well without one, so none of these fails, and none waits long for a collector that hangs.
#pragma once

#include <optional>
#include <string>

#include "runtime/collector/protocol.hpp"

namespace weft::collector {

/// For the first rank of a node. It does not wait for the collector.
void start(const Charge& charge);
/// An encoded Address. Empty unless this rank has started a collector, and that has answered.
std::vector<std::byte> address();
/// For the same rank, once the job has met. With no `root`, a collector that is not one ends.
void send_to_root(std::uint64_t run, const std::string& root);
/// For the other ranks.
void join(const SocketAddress& socket, int rank, bool is_profiled);
bool is_joined();

/// The value of `root_variable` for a job that this rank spawns.
std::optional<std::string> root_address();

/// Sees to it that a thread gives `hear` the encoded fates that come. Returns whether one does.
bool listen(int rank, void (*hear)(std::span<const std::byte> fates));
bool plead(std::span<const std::byte> plea);

/// Says that this rank is about to end, and returns once the root has what it needs. A signal's
/// handler may call it, but not with `leaving`.
void announce(Word ending) noexcept;

}  // namespace weft::collector
