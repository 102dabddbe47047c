// The calls that ask about groups and make them from others. All are local.
#include <algorithm>
#include <span>
#include <vector>
#include <weft/error.hpp>

#include "calls/group.hpp"
#include "mpi/group/group.hpp"

namespace weft {
namespace {

void check_group_rank(const Group& group, std::int64_t rank) {
  if (rank < 0 || rank >= group.size()) {
    fail(MPI_ERR_RANK, "there is no rank {} in a group of {}", rank, group.size());
  }
}

/// Distinct ranks of a group, in the order in which they were added.
class RankSelection {
 public:
  explicit RankSelection(Group& group) : group_(group) {}

  RankSelection& add_list(int count, const int* ranks) {
    for (const int rank : std::span(ranks, count)) {
      check_group_rank(group_, rank);
      add({rank});
    }
    return *this;
  }

  RankSelection& add_ranges(int count, int (*ranges)[3]) {
    for (const auto& [first, last, stride] : std::span(ranges, count)) {
      if (stride == 0 || (stride > 0 ? first > last : first < last)) {
        fail(MPI_ERR_ARG, "a stride of {} does not lead from rank {} to rank {}", stride, first,
             last);
      }
      // Only the ranks that are reached need exist; `last` may lie beyond the group.
      check_group_rank(group_, first);
      StridedRange range{first, group_.size(), stride};
      range.count = range.count_within(0, group_.size() - 1);
      const std::int64_t reached = (std::int64_t{last} - first) / stride + 1;
      if (reached > range.count) {
        check_group_rank(group_, range[range.count]);
      }
      range.count = static_cast<int>(reached);
      add(range);
    }
    return *this;
  }

  Ref<Group> chosen() const { return group_.subset(ranks_); }

  Ref<Group> others() const {
    Ranges rest;
    ranks_.select({0, group_.size()}, false, 0, rest);
    return group_.subset(rest);
  }

 private:
  void add(StridedRange range) {
    if (taken_.empty() && range.lowest() <= highest_) {
      taken_.resize(group_.size());
      ranks_.for_each([&](StridedRange earlier) { take(earlier); });
    }
    if (!taken_.empty()) {
      take(range);
    }
    highest_ = std::max(highest_, range.highest());
    ranks_.add(range);
  }

  void take(StridedRange range) {
    for (int index = 0; index < range.count; ++index) {
      if (taken_[range[index]]) {
        fail(MPI_ERR_RANK, "rank {} is named twice", range[index]);
      }
      taken_[range[index]] = true;
    }
  }

  Group& group_;
  Ranges ranks_;
  std::int64_t highest_ = -1;
  /// Empty for as long as each range lies above all before it, so that no rank can come twice.
  std::vector<bool> taken_;
};

}  // namespace

void calls::group_size(Group& group, int& size) {
  size = group.size();
}

void calls::group_rank(Group& group, int& rank) {
  rank = group.rank();
}

void calls::group_compare(Group& first, Group& second, int& result) {
  result = first.compare(second);
}

void calls::group_translate_ranks(Group& from, int count, const int* ranks, Group& to,
                                  int* translated) {
  for (const int rank : std::span(ranks, count)) {
    if (rank != MPI_PROC_NULL) {
      check_group_rank(from, rank);
    }
  }
  std::transform(ranks, ranks + count, translated, [&](int rank) {
    return rank == MPI_PROC_NULL ? rank : to.rank_of(from.name(rank));
  });
}

void calls::group_incl(Group& group, int count, const int* ranks, MPI_Group& made) {
  made = publish(RankSelection(group).add_list(count, ranks).chosen());
}

void calls::group_excl(Group& group, int count, const int* ranks, MPI_Group& made) {
  made = publish(RankSelection(group).add_list(count, ranks).others());
}

void calls::group_range_incl(Group& group, int count, int (*ranges)[3], MPI_Group& made) {
  made = publish(RankSelection(group).add_ranges(count, ranges).chosen());
}

void calls::group_range_excl(Group& group, int count, int (*ranges)[3], MPI_Group& made) {
  made = publish(RankSelection(group).add_ranges(count, ranges).others());
}

void calls::group_union(Group& first, Group& second, MPI_Group& made) {
  made = publish(first.followed_by(second));
}

void calls::group_intersection(Group& first, Group& second, MPI_Group& made) {
  made = publish(first.subset(first.ranks_within(second)));
}

void calls::group_difference(Group& first, Group& second, MPI_Group& made) {
  made = publish(first.subset(first.ranks_outside(second)));
}

void calls::group_free(MPI_Group& handle) {
  const Group& group = Group::from(handle);
  // Constructors give MPI_GROUP_EMPTY for an empty result, so freeing it is no error.
  if (handle != MPI_GROUP_EMPTY) {
    group_handles.remove(handle);
    group.release();
  }
  handle = MPI_GROUP_NULL;
}

}  // namespace weft
