// The collectives of one team. Each appends this rank's steps to the team's schedule, and leaves
// no transfer under way. Where a rank's own input and output are the same buffer, it works in
// place.
#pragma once

#include <span>
#include <weft/coll/binomial_tree.hpp>

#include "team.hpp"

namespace weft::basic {

void barrier(const Team& team);
/// Half a barrier: member 0 learns that all have arrived.
void fan_in(const Team& team);
void broadcast(const Team& team, const weft_buffer& data, int root);

/// For blocks of one size. `all` counts only at the root.
void gather(const Team& team, const weft_buffer& mine, const Blocks& all, int root);
void scatter(const Team& team, const Blocks& all, const weft_buffer& mine, int root);
/// For blocks of any sizes.
void gather_directly(const Team& team, const weft_buffer& mine, const Blocks& all, int root);
void scatter_directly(const Team& team, const Blocks& all, const weft_buffer& mine, int root);

/// Each member of the tree gets its subtree's part of what the root has. `part(places)` is where
/// this rank keeps the data for some places of its own subtree, in which it has place 0.
template <class Part>
void deal(const Team& team, const BinomialTree& tree, Part part) {
  if (tree.has_parent()) {
    team.await(tree.parent(), part(Range{0, tree.members()}));
  }
  tree.for_subtrees_largest_first([&](int child, Range places) { team.send(child, part(places)); });
  team.schedule.wait();
}

void allgather(const Team& team, const weft_buffer& mine, const Blocks& all);
/// Passes blocks round the ring until all have all. Each member starts with its own, but
/// `complete`, if it is a member, starts with every block and is sent none.
template <class Block>
void circulate(const Team& team, Block block_of, int complete = -1) {
  const int next = team.after(team.me, 1);
  for (int round = 0; round + 1 < team.size; ++round) {
    if (next != complete) {
      team.send(next, block_of(team.after(team.me, -round)));
    }
    if (team.me != complete) {
      team.receive(team.after(team.me, -1), block_of(team.after(team.me, -round - 1)));
    }
    team.schedule.wait();
  }
}

/// Whether every rank knows the size of every block of an exchange.
enum class Sizes : std::uint8_t { equal, varying };
void alltoall(const Team& team, const Blocks& out, const Blocks& in, Sizes sizes, bool in_place);
/// Trades a block with each member of `others`, and leaves the last trades under way. `places` is
/// the size of the larger group. Unless `others` is a remote group, our own block is left out.
void exchange_directly(const Team& others, int places, const Blocks& out, const Blocks& in,
                       Sizes sizes, bool remote);
void exchange_along(const Team& team, std::span<const weft_coll_edge> edges);

/// These combine the members' data in order, and all with the same brackets: see Butterfly.
void reduce(const Team& team, const weft_buffer& mine, const weft_buffer& result, int root);
void allreduce(const Team& team, const weft_buffer& mine, const weft_buffer& result);
void reduce_scatter(const Team& team, const Blocks& mine, const weft_buffer& result);

enum class Prefix : std::uint8_t { inclusive, exclusive };
void scan(const Team& team, const weft_buffer& mine, const weft_buffer& result, Prefix prefix);

}  // namespace weft::basic
