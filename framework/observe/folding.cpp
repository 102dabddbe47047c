// Ever coarser ways to join records. Each leaves bounds that are true of all that it joins.
#include "observe/folding.hpp"

#include <algorithm>
#include <tuple>

namespace weft {
namespace {

using Spread = Folding::Spread;
using Spreads = std::vector<Spread>;

/// A wildcard, or the lack of a peer or a tag, is no number to lie within bounds.
auto traits_of(const WaitRecord& it) {
  return std::tuple(it.kind, it.object.kind, it.peer.other_job, std::min(it.peer.rank, 0),
                    std::min(it.tag, 0), it.bytes < 0, it.persistent, it.freed, it.spent_credit,
                    it.unconnected, it.partitioned, it.unready_partitions, it.nonblocking,
                    it.exclusive, it.made_by.view(), it.what.view());
}

bool are_of_one_sort(const WaitRecord& one, const WaitRecord& other) {
  return one.object.id == other.object.id && one.kind == other.kind &&
         traits_of(one) == traits_of(other);
}

void sort_by_peer(Spreads& spreads) {
  std::ranges::sort(spreads, {},
                    [](const Spread& it) { return std::pair(it.first_rank, it.first_tag); });
}

void sort_by_tag(Spreads& spreads) {
  std::ranges::sort(spreads, {},
                    [](const Spread& it) { return std::pair(it.first_tag, it.first_rank); });
}

using Kinship = bool (*)(const Spread& so_far, const Spread& next);

Spreads join_neighbours(const Spreads& spreads, Kinship belong_together) {
  Spreads result;
  for (const Spread& next : spreads) {
    if (result.empty() || !belong_together(result.back(), next)) {
      result.push_back(next);
      continue;
    }
    Spread& all = result.back();
    all = {std::min(all.first_rank, next.first_rank),
           std::max(all.last_rank, next.last_rank),
           std::min(all.first_tag, next.first_tag),
           std::max(all.last_tag, next.last_tag),
           std::min(all.least_bytes, next.least_bytes),
           std::max(all.most_bytes, next.most_bytes),
           all.count + next.count};
  }
  return result;
}

bool share_peers(const Spread& one, const Spread& other) {
  return one.first_rank == other.first_rank && one.last_rank == other.last_rank;
}

bool share_tags(const Spread& one, const Spread& other) {
  return one.first_tag == other.first_tag && one.last_tag == other.last_tag;
}

/// `spreads` are in order of peer, and so is the result.
Spreads join_runs(Spreads spreads) {
  spreads = join_neighbours(spreads, [](const Spread& so_far, const Spread& next) {
    return share_peers(so_far, next) && so_far.last_tag == next.first_tag - 1;
  });
  sort_by_tag(spreads);
  spreads = join_neighbours(spreads, [](const Spread& so_far, const Spread& next) {
    return share_tags(so_far, next) && so_far.last_rank == next.first_rank - 1;
  });
  sort_by_peer(spreads);
  return spreads;
}

Spreads fold_sort(Spreads spreads) {
  sort_by_peer(spreads);
  spreads = join_neighbours(spreads, [](const Spread& so_far, const Spread& next) {
    return share_peers(so_far, next) && share_tags(so_far, next);
  });
  if (spreads.size() <= Folding::most_apart) {
    return spreads;
  }
  if (Spreads runs = join_runs(spreads); runs.size() <= Folding::most_of_a_sort) {
    return runs;
  }
  if (Spreads peers = join_neighbours(spreads, share_peers); peers.size() <= Folding::most_apart) {
    return peers;
  }
  sort_by_tag(spreads);
  if (Spreads tags = join_neighbours(spreads, share_tags); tags.size() <= Folding::most_apart) {
    return tags;
  }
  return join_neighbours(spreads, [](const Spread&, const Spread&) { return true; });
}

}  // namespace

void Folding::add(const WaitRecord& record) {
  auto sort = std::ranges::find_if(
      sorts_, [&](const Sort& each) { return are_of_one_sort(each.model, record); });
  if (sort == sorts_.end()) {
    if (sorts_.size() == most_batches) {
      ++left_out_;
      return;
    }
    sort = sorts_.insert(sort, {record, {}});
  }
  sort->members.push_back(
      {record.peer.rank, record.peer.rank, record.tag, record.tag, record.bytes, record.bytes, 1});
}

Batches Folding::batches() const {
  Batches batches{.left_out = left_out_};
  for (const Sort& sort : sorts_) {
    for (const Spread& spread : fold_sort(sort.members)) {
      if (batches.kept.size() == most_batches) {
        batches.left_out += spread.count;
        continue;
      }
      Batch batch{sort.model, spread.count, spread.last_rank, spread.last_tag, spread.most_bytes};
      batch.peer.rank = spread.first_rank;
      batch.tag = spread.first_tag;
      batch.bytes = spread.least_bytes;
      batches.kept.push_back(batch);
    }
  }
  return batches;
}

}  // namespace weft
