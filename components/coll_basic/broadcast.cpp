// Barrier and broadcast.
#include <algorithm>

#include "algorithms.hpp"

namespace weft::basic {
namespace {

void broadcast_by_tree(const Team& team, const weft_buffer& data, int root) {
  const BinomialTree tree(team.size, team.me, root);
  if (team.me != root) {
    team.await(tree.parent(), data);
  }
  tree.for_children([&](int child) { team.send(child, data); });
  team.schedule.wait();
}

/// Bruck's allgather with every piece in its place, so a run that wraps round is two messages.
/// Places count from the root, which has all the pieces.
template <class Pieces>
void spread_by_doubling(const Team& team, int place, Pieces pieces) {
  const auto for_runs = [&](int first, int count, auto transfer) {
    transfer(pieces({first, std::min(first + count, team.size)}));
    if (first + count > team.size) {
      transfer(pieces({0, first + count - team.size}));
    }
  };
  for (int held = 1; held < team.size; held *= 2) {
    const int count = std::min(held, team.size - held);
    if (place != held) {
      for_runs(place, count,
               [&](const weft_buffer& run) { team.send(team.after(team.me, -held), run); });
    }
    if (place != 0) {
      for_runs(team.after(place, held), count,
               [&](const weft_buffer& run) { team.receive(team.after(team.me, held), run); });
    }
    team.schedule.wait();
  }
}

/// The root deals out a piece for each rank, and all then gather them. A ring has a round for each
/// rank, so it takes pieces that are long themselves. They are cut by bytes, since the ranks' items
/// may differ.
void broadcast_in_pieces(const Team& team, const weft_buffer& data, int root) {
  Schedule& schedule = team.schedule;
  const bool staged = data.type->dense == 0;
  const weft_buffer bytes =
      staged ? schedule.scratch.bytes(size_of(data)) : view_as(data, host->data->byte());
  const auto pieces = [&](Range places) {
    const Range all{0, bytes.count};
    return slice(
        bytes, {all.part(places.begin, team.size).begin, all.part(places.end - 1, team.size).end});
  };
  const BinomialTree tree(team.size, team.me, root);
  if (staged && team.me == root) {
    schedule.copy(data, bytes);
  }
  deal(team, tree, [&](Range places) {
    return pieces({tree.place() + places.begin, tree.place() + places.end});
  });
  if (team.tuning.broadcast.large(bytes.count / team.size)) {
    const auto piece_of = [&](int member) {
      const int place = team.after(member, -root);
      return pieces({place, place + 1});
    };
    circulate(team, piece_of, root);
  } else {
    spread_by_doubling(team, tree.place(), pieces);
  }
  if (staged && team.me != root) {
    schedule.copy(bytes, data);
  }
}

}  // namespace

void barrier(const Team& team) {
  for (int distance = 1; distance < team.size; distance *= 2) {
    team.exchange(team.after(team.me, distance), nothing(), team.after(team.me, -distance),
                  nothing());
  }
}

void fan_in(const Team& team) {
  const BinomialTree tree(team.size, team.me, 0);
  tree.for_children([&](int child) { team.receive(child, nothing()); });
  team.schedule.wait();
  if (team.me != 0) {
    team.send(tree.parent(), nothing());
    team.schedule.wait();
  }
}

void broadcast(const Team& team, const weft_buffer& data, int root) {
  if (!team.tuning.few(team.tuning.broadcast, team.size) &&
      team.tuning.broadcast.large(size_of(data))) {
    broadcast_in_pieces(team, data, root);
  } else {
    broadcast_by_tree(team, data, root);
  }
}

}  // namespace weft::basic
