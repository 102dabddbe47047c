// What a window keeps for each of its ranks, in memory that does not follow the size of the job.
#pragma once

#include <unordered_map>
#include <vector>
#include <weft/coll/locality.hpp>

namespace weft {

/// Either a table with a value for every rank, or only the values that have been asked for. They
/// start as `T{}` and never move.
template <class T>
class ByRank {
 public:
  ByRank() = default;
  explicit ByRank(std::vector<T> table) : table_(std::move(table)), tabled_(table_.size()) {}
  /// On one node a search would be a fair part of an operation, and a table is small.
  explicit ByRank(const weft_communicator* communicator)
      : ByRank(std::vector<T>(on_one_node(communicator) ? host->communicators->ranks(communicator)
                                                        : 0)) {}
  ByRank(ByRank&&) noexcept = default;
  ByRank& operator=(ByRank&&) noexcept = default;

  T& operator[](int rank) { return rank < tabled_ ? table_[rank] : search(rank); }
  /// Only if there is a table.
  const T& in_table(int rank) const { return table_[rank]; }

  /// Calls `visit` with each rank that has a value, and that value, in no set order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (int rank = 0; rank < tabled_; ++rank) {
      visit(rank, table_[rank]);
    }
    for (const auto& [rank, value] : used_) {
      visit(rank, value);
    }
  }

 private:
  [[gnu::noinline]] T& search(int rank) {
    if (rank != last_rank_) {
      last_ = &used_[rank];
      last_rank_ = rank;
    }
    return *last_;
  }

  std::vector<T> table_;
  int tabled_ = 0;
  int last_rank_ = -1;
  T* last_ = nullptr;
  std::unordered_map<int, T> used_;
};

}  // namespace weft
