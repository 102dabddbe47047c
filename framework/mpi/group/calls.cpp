// The calls that ask about groups and make them from others. All are local.
#include <algorithm>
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
  explicit RankSelection(Group& group) : group_(group), taken_(group.size()) {}

  RankSelection& add_list(int count, const int* ranks) {
    for (const int rank : std::span(ranks, count)) {
      add(rank);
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
      for (std::int64_t rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
        add(rank);
      }
    }
    return *this;
  }

  Ref<Group> chosen() const { return group_.subset(ranks_); }

  Ref<Group> others() const {
    std::vector<int> rest;
    for (int rank = 0; rank < group_.size(); ++rank) {
      if (!taken_[rank]) {
        rest.push_back(rank);
      }
    }
    return group_.subset(rest);
  }

 private:
  void add(std::int64_t rank) {
    check_group_rank(group_, rank);
    if (taken_[rank]) {
      fail(MPI_ERR_RANK, "rank {} is named twice", rank);
    }
    taken_[rank] = true;
    ranks_.push_back(static_cast<int>(rank));
  }

  Group& group_;
  std::vector<bool> taken_;
  std::vector<int> ranks_;
};

/// The ranks of `group` that are in `other` too.
RankSelection common_ranks(Group& group, const Group& other) {
  RankSelection selection(group);
  for (int rank = 0; rank < group.size(); ++rank) {
    if (other.contains(group.name(rank))) {
      selection.add_list(1, &rank);
    }
  }
  return selection;
}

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
  made = publish(common_ranks(first, second).chosen());
}

void calls::group_difference(Group& first, Group& second, MPI_Group& made) {
  made = publish(common_ranks(first, second).others());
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
