// What a collective in two levels needs to know of its ranks' nodes, and how it has its parts done.
#pragma once

#include <weft/coll.h>

#include <weft/coll/locality.hpp>
#include <weft/coll/scratch.hpp>

namespace weft {

/// How the ranks of an intracommunicator are spread over nodes. A node's first rank leads it.
struct Placement {
  explicit Placement(const weft_communicator* of)
      : communicator(of),
        rank(host->communicators->rank(of)),
        ranks(host->communicators->ranks(of)),
        nodes(host->communicators->nodes(of)),
        here(position_of(of, rank)),
        ranks_here(ranks_on(here.node)),
        consecutive(host->communicators->nodes_are_consecutive(of) != 0) {}

  bool has_two_levels() const { return 1 < nodes && nodes < ranks; }
  bool leading() const { return here.on_node == 0; }
  int ranks_on(int node) const { return host->communicators->ranks_on_node(communicator, node); }
  int rank_at(int node, int on_node) const {
    return host->communicators->rank_at(communicator, node, on_node);
  }

  /// Calls `visit(on_node, range)` for the ranks of a node, in runs of consecutive ones.
  template <class Visit>
  void for_runs_on(int node, Visit visit) const {
    const int count = ranks_on(node);
    const int length = consecutive ? count : 1;
    for (int on_node = 0; on_node < count; on_node += length) {
      const int first = rank_at(node, on_node);
      visit(on_node, Range{first, first + length});
    }
  }

  /// Calls `visit(rank)` for all ranks, node by node.
  template <class Visit>
  void for_ranks_by_node(Visit visit) const {
    for (int node = 0; node < nodes; ++node) {
      for (int on_node = 0, count = ranks_on(node); on_node < count; ++on_node) {
        visit(rank_at(node, on_node));
      }
    }
  }

  /// Whether a reduction's brackets go round each node first. If not, they ignore the nodes.
  bool reduces_by_node(const weft_operation& operation) const {
    return operation.commutative != 0 || consecutive;
  }

  const weft_communicator* communicator;
  int rank;
  int ranks;
  int nodes;
  NodePosition here;
  int ranks_here;
  bool consecutive;
};

/// Takes the parts of a split call, in order, and carries them out now or later. The descriptions
/// of calls are borrowed.
class Parts {
 public:
  virtual void on_node(const weft_coll_call& call) = 0;
  /// Only on a leader.
  virtual void among_leaders(const weft_coll_call& call) = 0;
  /// A message between two ranks of this node, by their places on it. Only those two call it.
  virtual void pass(int from, int to, const weft_buffer& data) = 0;
  virtual void copy(const weft_buffer& from, const weft_buffer& to) = 0;
  virtual Scratch& scratch() = 0;

 protected:
  ~Parts() = default;
};

}  // namespace weft
