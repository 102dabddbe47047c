// Where the ranks of an intracommunicator run. None of this makes a peer.
#pragma once

#include <weft/services/communicators.h>

#include <weft/plugin.hpp>

namespace weft {

/// Nodes are numbered from 0, in the order of their first ranks.
struct NodePosition {
  int node = 0;
  int on_node = 0;
};

inline NodePosition position_of(const weft_communicator* communicator, int rank) {
  NodePosition found;
  host->communicators->ranks_in_levels(communicator, rank, &found.node, &found.on_node);
  return found;
}

inline int node_of(const weft_communicator* communicator, int rank) {
  return position_of(communicator, rank).node;
}

inline int rank_on_node(const weft_communicator* communicator, int rank) {
  return position_of(communicator, rank).on_node;
}

inline bool on_one_node(const weft_communicator* communicator) {
  return host->communicators->nodes(communicator) == 1;
}

}  // namespace weft
