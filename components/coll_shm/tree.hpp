// The tree by which the ranks of a large node meet: first those that share a cache, then the first
// of each such group within a NUMA domain, and so on. The few that are left form its top.
#pragma once

#include <span>
#include <vector>

namespace weft::shm {

/// Where a rank runs, as in `weft_binding`.
struct Domains {
  int package;
  int numa_domain;
  int l3_cache;
};

/// One rank's view of it. Every rank works out the same tree.
///
/// A reduction must keep the brackets of `Butterfly`, whichever ranks lie together. So a rank
/// passes up *terms*: the results of the largest brackets that it has complete. That is one term if
/// ranks are placed in order, and at worst one for each rank below it.
struct Tree {
  /// Puts a term on a stack, and then combines the top two so many times.
  struct Step {
    /// The rank whose post has the term. Among a rank's own steps, itself stands for its input.
    int source;
    int term;
    int merges;
  };

  /// No group, and not the top, has more than `fan` ranks.
  Tree(std::span<const Domains> domains, int rank, int fan);

  /// -1 at the top.
  int parent = -1;
  std::vector<int> children;
  std::vector<int> top;

  /// They leave the terms that this rank passes up, and the result.
  std::vector<Step> own_steps;
  std::vector<Step> top_steps;
  int own_terms = 0;
  /// Of any rank.
  int most_terms = 0;

  /// All ranks, each followed by those below it.
  std::vector<int> order;
  /// For each rank, how many those are, itself included.
  std::vector<int> weights;
};

}  // namespace weft::shm
