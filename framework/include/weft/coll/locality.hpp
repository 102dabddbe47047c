// Where the ranks of an intracommunicator run.
#pragma once

#include <weft/services/communicators.h>
#include <weft/services/peers.h>

#include <weft/plugin.hpp>

namespace weft {

inline std::uint64_t node_of(const weft_communicator* communicator, int rank) {
  return host->peers->node(host->communicators->peer(communicator, rank));
}

inline bool on_one_node(const weft_communicator* communicator) {
  const std::uint64_t first = node_of(communicator, 0);
  for (int rank = host->communicators->ranks(communicator) - 1; rank > 0; --rank) {
    if (node_of(communicator, rank) != first) {
      return false;
    }
  }
  return true;
}

}  // namespace weft
