// Sequences of distinct numbers, kept as ranges with a stride. A regular sequence takes a few bytes
// however long it is, and one with no order at all takes eight for each number.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace weft {

struct StridedRange {
  std::int64_t first = 0;
  int count = 1;
  int stride = 1;

  std::int64_t operator[](int index) const { return first + std::int64_t{stride} * index; }
  std::int64_t last() const { return (*this)[count - 1]; }
  std::int64_t lowest() const { return std::min(first, last()); }
  std::int64_t highest() const { return std::max(first, last()); }
  std::optional<int> find(std::int64_t value) const;
  /// What is left without the first `skipped` values.
  StridedRange after(int skipped) const { return {(*this)[skipped], count - skipped, stride}; }
  /// How many values come before the first that leaves these bounds, within which it starts.
  int count_within(std::int64_t low, std::int64_t high) const;
};

/// How a sequence is cut into ranges depends only on its values, and not on how they were added.
class Ranges {
 public:
  Ranges() = default;
  explicit Ranges(StridedRange range) { add(range); }
  explicit Ranges(std::span<const int> values);

  void add(std::int64_t value);
  void add(StridedRange range);

  int size() const { return runs_.empty() ? 0 : runs_.back().end; }
  bool empty() const { return runs_.empty(); }
  bool rising() const { return rising_; }
  bool operator==(const Ranges& other) const { return runs_ == other.runs_; }
  std::int64_t operator[](int index) const;

  /// The index of a value, in logarithmic time. A sequence of many ranges that does not rise is
  /// sorted on first use.
  std::optional<int> find(std::int64_t value) const;
  /// For a sequence that rises.
  int count_below(std::int64_t value) const;
  /// Adds `start + i` to `found` for each `range[i]` that is in this sequence, or with `present`
  /// false, that is not.
  void select(StridedRange range, bool present, int start, Ranges& found) const;

  /// Visits the values at these indices, a range at a time.
  template <class Visit>
  void for_each(StridedRange indices, Visit visit) const {
    while (indices.count > 0) {
      const StridedRange values = leading_values(indices);
      visit(values);
      indices = indices.after(values.count);
    }
  }
  template <class Visit>
  void for_each(Visit visit) const {
    for (int run = 0; run < std::ssize(runs_); ++run) {
      visit(range_of(run));
    }
  }

 private:
  struct Run {
    std::int64_t first;
    int stride;
    int end;  ///< The index that follows its last value.

    bool operator==(const Run&) const = default;
  };
  struct Index {
    /// Sorted by the size of their stride, then by what it leaves of their values, then by value.
    std::vector<int> long_runs;
    /// The indices of all other values, sorted by value.
    std::vector<int> singles;
  };

  int start_of(int run) const { return run == 0 ? 0 : runs_[run - 1].end; }
  StridedRange range_of(int run) const {
    return {runs_[run].first, runs_[run].end - start_of(run), runs_[run].stride};
  }
  int run_at(int index) const;
  std::optional<int> find_in(int run, std::int64_t value) const;
  std::optional<int> find_by_index(std::int64_t value) const;
  Index make_index() const;
  /// Those at the first of these indices that lie in one run.
  StridedRange leading_values(StridedRange indices) const;
  /// At least one: how many values from the start of `range` on are sure to be in this sequence if
  /// the first is, at `index`, or else to be missing.
  int count_alike(StridedRange range, std::optional<int> index) const;

  std::vector<Run> runs_;
  bool rising_ = true;
  mutable std::unique_ptr<const Index> index_;
};

}  // namespace weft
