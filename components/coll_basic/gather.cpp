// Gather and scatter.
#include "algorithms.hpp"

namespace weft::basic {
namespace {

/// The packed blocks of a subtree.
class Subtree {
 public:
  Subtree(Schedule& schedule, int members, Count block_size)
      : block_size_(block_size), bytes_(schedule.scratch.bytes(members * block_size)) {}

  const weft_buffer& whole() const { return bytes_; }
  weft_buffer blocks(Range range) const {
    return slice(bytes_, {range.begin * block_size_, range.end * block_size_});
  }
  weft_buffer block(int place) const { return blocks({place, place + 1}); }

 private:
  Count block_size_;
  weft_buffer bytes_;
};

void gather_by_tree(const Team& team, const weft_buffer& mine, const Blocks& all, int root,
                    Count block_size) {
  Schedule& schedule = team.schedule;
  const BinomialTree tree(team.size, team.me, root);
  const Subtree subtree(schedule, tree.members(), block_size);
  tree.for_subtrees_largest_first(
      [&](int child, Range range) { team.receive(child, subtree.blocks(range)); });
  schedule.copy(mine, team.me == root ? all[root] : subtree.block(0));
  schedule.wait();
  if (team.me == root) {
    for (int place = 1; place < team.size; ++place) {
      schedule.copy(subtree.block(place), all[team.after(root, place)]);
    }
  } else {
    team.send(tree.parent(), subtree.whole());
    schedule.wait();
  }
}

void scatter_by_tree(const Team& team, const Blocks& all, const weft_buffer& mine, int root,
                     Count block_size) {
  Schedule& schedule = team.schedule;
  const BinomialTree tree(team.size, team.me, root);
  const Subtree subtree(schedule, tree.members(), block_size);
  if (team.me == root) {
    for (int place = 1; place < team.size; ++place) {
      schedule.copy(all[team.after(root, place)], subtree.block(place));
    }
  }
  deal(team, tree, [&](Range places) { return subtree.blocks(places); });
  schedule.copy(team.me == root ? all[root] : subtree.block(0), mine);
}

}  // namespace

void gather(const Team& team, const weft_buffer& mine, const Blocks& all, int root) {
  const Count block_size = size_of(team.me == root ? all[root] : mine);
  if (team.tuning.few(team.tuning.gather, team.size) || team.tuning.gather.large(block_size)) {
    gather_directly(team, mine, all, root);
  } else {
    gather_by_tree(team, mine, all, root, block_size);
  }
}

void scatter(const Team& team, const Blocks& all, const weft_buffer& mine, int root) {
  const Count block_size = size_of(team.me == root ? all[root] : mine);
  if (team.tuning.few(team.tuning.scatter, team.size) || team.tuning.scatter.large(block_size)) {
    scatter_directly(team, all, mine, root);
  } else {
    scatter_by_tree(team, all, mine, root, block_size);
  }
}

void gather_directly(const Team& team, const weft_buffer& mine, const Blocks& all, int root) {
  if (team.me == root) {
    for (int place = 1; place < team.size; ++place) {
      const int member = team.after(root, place);
      team.receive(member, all[member]);
      team.end_window(place);
    }
    team.schedule.copy(mine, all[root]);
  } else {
    team.send(root, mine);
  }
  team.schedule.wait();
}

void scatter_directly(const Team& team, const Blocks& all, const weft_buffer& mine, int root) {
  if (team.me == root) {
    for (int place = 1; place < team.size; ++place) {
      const int member = team.after(root, place);
      team.send(member, all[member]);
      team.end_window(place);
    }
    team.schedule.copy(all[root], mine);
  } else {
    team.receive(root, mine);
  }
  team.schedule.wait();
}

}  // namespace weft::basic
