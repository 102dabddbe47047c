// Reduce, allreduce and reduce-scatter.
#include <algorithm>

#include "algorithms.hpp"
#include "operands.hpp"

namespace weft::basic {
namespace {

/// Combines this rank's pair, if it is in one. Returns whether the rank has a corner.
bool take_corner(const Team& team, const Butterfly& butterfly, Partial& partial) {
  if (!butterfly.paired(team.me)) {
    return true;
  }
  const int partner = team.me ^ 1;
  if (butterfly.member_at(butterfly.corner_of(team.me)) == partner) {
    team.send(partner, partial.value());
    team.schedule.wait();
    return false;
  }
  team.await(partner, partial.landing());
  partial.merge(partner < team.me);
  return true;
}

/// Hands an allreduce's result to the members that had no corner.
void share_with_pair(const Team& team, const Butterfly& butterfly, const weft_buffer& result) {
  if (butterfly.paired(team.me)) {
    if (team.me % 2 == 0) {
      team.send(team.me + 1, result);
    } else {
      team.receive(team.me - 1, result);
    }
    team.schedule.wait();
  }
}

void reduce_by_tree(const Team& team, const weft_buffer& mine, const weft_buffer& result,
                    int root) {
  const Butterfly butterfly(team.size, root);
  Partial partial(team.schedule, mine, team.me == root ? &result : nullptr, Partial::Sides::free);
  if (!take_corner(team, butterfly, partial)) {
    return;
  }
  const int corner = butterfly.corner_of(team.me);
  for (int bit = 1; bit < butterfly.corners; bit *= 2) {
    const int partner = butterfly.member_at(corner ^ bit);
    if (((corner ^ butterfly.corner_of(root)) & bit) != 0) {
      team.send(partner, partial.value());
      team.schedule.wait();
      return;
    }
    team.await(partner, partial.landing());
    partial.merge(partner < team.me);
  }
  team.schedule.copy(partial.value(), result);
}

[[gnu::flatten]] void allreduce_by_doubling(const Team& team, const weft_buffer& mine,
                                            const weft_buffer& result) {
  const Butterfly butterfly(team.size);
  Partial partial(team.schedule, mine, &result, Partial::Sides::fixed);
  if (take_corner(team, butterfly, partial)) {
    for (int bit = 1; bit < butterfly.corners; bit *= 2) {
      const int partner = butterfly.member_at(butterfly.corner_of(team.me) ^ bit);
      team.exchange(partner, partial.value(), partner, partial.landing());
      partial.merge(partner < team.me);
    }
    team.schedule.copy(partial.value(), result);
  }
  share_with_pair(team, butterfly, result);
}

/// One round of halving: the items that a rank kept, and those that it left to its partner.
struct Split {
  int partner;
  int bit;
  Range kept;
  Range given;
};

/// Rabenseifner's first phase: partners split their items, until each corner has its own share of
/// the result in `output`. Returns the rounds, last first; none on a rank without a corner.
std::vector<Split> halve(const Team& team, const Butterfly& butterfly, const weft_buffer& input,
                         const weft_buffer& output) {
  std::vector<Split> splits;
  Partial partial(team.schedule, input, &output, Partial::Sides::free);
  if (take_corner(team, butterfly, partial)) {
    for (int bit = 1; bit < butterfly.corners; bit *= 2) {
      const int partner = butterfly.member_at(butterfly.corner_of(team.me) ^ bit);
      const int half = partner < team.me ? 1 : 0;
      const Split split{partner, bit, partial.range.part(half, 2), partial.range.part(1 - half, 2)};
      partial.range = split.kept;
      team.exchange(partner, partial.value(split.given), partner, partial.landing());
      partial.merge(partner < team.me);
      splits.insert(splits.begin(), split);
    }
    team.schedule.copy(partial.value(), slice(output, partial.range));
  }
  return splits;
}

void reduce_by_halving(const Team& team, const weft_buffer& mine, const weft_buffer& result,
                       int root) {
  const Butterfly butterfly(team.size, root);
  const Divisible operands(team.schedule, mine, team.me == root ? &result : nullptr);
  for (const Split& split : halve(team, butterfly, operands.input, operands.output)) {
    if (((butterfly.corner_of(team.me) ^ butterfly.corner_of(root)) & split.bit) != 0) {
      team.send(split.partner, slice(operands.output, split.kept));
      team.schedule.wait();
      break;
    }
    team.await(split.partner, slice(operands.output, split.given));
  }
  operands.deliver();
}

/// Long data goes in segments, which need little scratch and are reduced while still in the cache.
/// The first one's length tells how many follow. So ranks that wrongly differ on that all fail in
/// it, and none waits for a segment that will not come.
void allreduce_by_halving(const Team& team, const weft_buffer& mine, const weft_buffer& result) {
  constexpr Count bytes_per_corner = Count{512} * 1024;
  const Butterfly butterfly(team.size);
  const Divisible operands(team.schedule, mine, &result);
  const std::size_t mark = team.schedule.scratch.mark();
  const auto reduce_segment = [&](Range segment) {
    const weft_buffer output = slice(operands.output, segment);
    team.schedule.scratch.reuse_from(mark);
    for (const Split& split : halve(team, butterfly, slice(operands.input, segment), output)) {
      team.exchange(split.partner, slice(output, split.kept), split.partner,
                    slice(output, split.given));
    }
    share_with_pair(team, butterfly, output);
  };

  const Count items = operands.input.count;
  const Count item_size = std::max<Count>(operands.input.type->size, 1);
  const Count length = butterfly.corners * std::max<Count>(bytes_per_corner / item_size, 2);
  const Count followers = std::max<Count>(items - 1, 0) / length;
  const Range rest{std::min(length + followers, items), items};
  reduce_segment({0, rest.begin});
  for (Count index = 0; index < followers; ++index) {
    team.schedule.unless_failed([&] { reduce_segment(rest.part(index, followers)); });
  }
  operands.deliver();
}

/// Every rank is sent its block by all the others, and combines them as a butterfly would.
void reduce_scatter_directly(const Team& team, const Blocks& mine, const weft_buffer& result) {
  Schedule& schedule = team.schedule;
  std::vector<weft_buffer> values(team.size);
  for (weft_buffer& value : values) {
    value = schedule.scratch.like(result);
  }
  exchange_directly(team, team.size, mine, values, Sizes::varying, false);
  schedule.copy(mine[team.me], values[team.me]);
  schedule.wait();

  const Butterfly butterfly(team.size);
  for (int corner = 0; corner < butterfly.corners; ++corner) {
    const int first = butterfly.member_at(corner);
    if (butterfly.paired(first)) {
      schedule.reduce(values[first], values[first + 1]);
    }
    values[corner] = values[butterfly.paired(first) ? first + 1 : first];
  }
  for (int bit = 1; bit < butterfly.corners; bit *= 2) {
    for (int higher = 2 * bit - 1; higher < butterfly.corners; higher += 2 * bit) {
      schedule.reduce(values[higher - bit], values[higher]);
    }
  }
  schedule.copy(values[butterfly.corners - 1], result);
}

/// Halving begins with neighbours, as the brackets do. So each corner ends with the blocks of the
/// one whose number has the same bits in reverse, and sends them there.
void reduce_scatter_by_halving(const Team& team, const Blocks& mine, const weft_buffer& result) {
  const Butterfly butterfly(team.size);
  const auto items_of = [&](Count first, Count end) {
    return Range{mine.joined({0, first}).count, mine.joined({0, end}).count};
  };
  const auto first_at = [&](Count corner) { return butterfly.member_at(static_cast<int>(corner)); };
  const auto items_at = [&](Range corners) {
    return items_of(first_at(corners.begin), first_at(corners.end));
  };

  Partial partial(team.schedule, mine.joined({0, team.size}), nullptr, Partial::Sides::free);
  const bool has_corner = take_corner(team, butterfly, partial);
  const int corner = butterfly.corner_of(team.me);
  Range kept{0, butterfly.corners};
  for (int bit = 1; bit < butterfly.corners; bit *= 2) {
    const int half = (corner & bit) != 0 ? 1 : 0;
    const Range given = kept.part(1 - half, 2);
    kept = kept.part(half, 2);
    if (has_corner) {
      const int partner = butterfly.member_at(corner ^ bit);
      partial.range = items_at(kept);
      team.exchange(partner, partial.value(items_at(given)), partner, partial.landing());
      partial.merge(partner < team.me);
    }
  }
  const int mirror = first_at(kept.begin);
  for (int member = mirror; has_corner && member < first_at(kept.end); ++member) {
    const weft_buffer block = partial.value(items_of(member, member + 1));
    member == team.me ? team.schedule.copy(block, result) : team.send(member, block);
  }
  if (mirror != team.me) {
    team.receive(mirror, result);
  }
  team.schedule.wait();
}

/// With only two corners, halving sends no less and takes another round. All that it saves is half
/// of the arithmetic, and for a predefined operation that is far quicker than the transfer.
bool halving_saves_little(const Team& team, const Choice& choice) {
  return choice.automatic() && team.size < 4 && team.schedule.operation().user_defined == 0;
}

}  // namespace

void reduce(const Team& team, const weft_buffer& mine, const weft_buffer& result, int root) {
  if (team.tuning.reduce.large(size_of(mine)) && !halving_saves_little(team, team.tuning.reduce)) {
    reduce_by_halving(team, mine, result, root);
  } else {
    reduce_by_tree(team, mine, result, root);
  }
}

void allreduce(const Team& team, const weft_buffer& mine, const weft_buffer& result) {
  constexpr Count patience = 32;
  const Choice& choice = team.tuning.allreduce;
  if (choice.large(size_of(mine) / (halving_saves_little(team, choice) ? patience : 1))) {
    allreduce_by_halving(team, mine, result);
  } else {
    allreduce_by_doubling(team, mine, result);
  }
}

void reduce_scatter(const Team& team, const Blocks& mine, const weft_buffer& result) {
  const Choice& choice = team.tuning.reduce_scatter;
  const weft_buffer whole = mine.joined({0, team.size});
  if (!choice.large(size_of(whole))) {
    const weft_buffer all = team.schedule.scratch.like(whole);
    allreduce_by_doubling(team, whole, all);
    const Count first = mine.joined({0, team.me}).count;
    team.schedule.copy(slice(all, {first, first + result.count}), result);
  } else if (team.tuning.few(choice, team.size) || !choice.automatic()) {
    reduce_scatter_directly(team, mine, result);
  } else {
    reduce_scatter_by_halving(team, mine, result);
  }
}

}  // namespace weft::basic
