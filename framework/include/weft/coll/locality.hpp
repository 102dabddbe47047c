// Where the ranks of an intracommunicator run.
#pragma once

#include <weft/services/communicators.h>
#include <weft/services/peers.h>

#include <unordered_map>
#include <vector>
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

/// Nodes are numbered from 0, in the order of their first ranks.
struct NodeNumbers {
  std::vector<int> by_rank;
  int count = 0;
};

inline NodeNumbers number_nodes(const weft_communicator* communicator) {
  std::vector<int> by_rank(host->communicators->ranks(communicator));
  std::unordered_map<std::uint64_t, int> numbers;
  for (int rank = 0; rank < std::ssize(by_rank); ++rank) {
    by_rank[rank] = numbers.try_emplace(node_of(communicator, rank), numbers.size()).first->second;
  }
  return {std::move(by_rank), static_cast<int>(numbers.size())};
}

}  // namespace weft
