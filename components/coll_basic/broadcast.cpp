// Barrier and broadcast.
#include <weft/coll/binomial_tree.hpp>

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

/// The root deals out pieces, which then go round the ring. Pieces are cut by bytes, since the
/// ranks' items may differ.
void broadcast_by_ring(const Team& team, const weft_buffer& data, int root) {
  Schedule& schedule = team.schedule;
  const bool staged = data.type->dense == 0;
  const weft_buffer bytes =
      staged ? schedule.scratch(size_of(data)) : view_as(data, host->data->byte());
  std::vector<weft_buffer> pieces(team.size);
  for (int member = 0; member < team.size; ++member) {
    pieces[member] = slice(bytes, Range{0, bytes.count}.part(member, team.size));
  }
  if (staged && team.me == root) {
    schedule.copy(data, bytes);
  }
  scatter_directly(team, pieces, pieces[team.me], root);
  circulate(team, pieces, root);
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
    broadcast_by_ring(team, data, root);
  } else {
    broadcast_by_tree(team, data, root);
  }
}

}  // namespace weft::basic
