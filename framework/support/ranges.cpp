// Cutting a sequence into ranges as it grows, and searching them.
#include "support/ranges.hpp"

#include <climits>
#include <cstdlib>
#include <tuple>

namespace weft {
namespace {

/// So few are searched one by one.
constexpr int few_runs = 8;
/// Shorter runs arise by chance, each with a stride of its own, and a search tries every stride.
constexpr int long_run = 4;

std::int64_t residue_of(std::int64_t value, int step) {
  return (value % step + step) % step;
}

/// Two ranges with the same step and residue do not interleave.
auto order_of(StridedRange range) {
  const int step = std::abs(range.stride);
  return std::tuple(step, residue_of(range.first, step), range.lowest());
}

}  // namespace

std::optional<int> StridedRange::find(std::int64_t value) const {
  if (value < lowest() || value > highest() || (value - first) % stride != 0) {
    return std::nullopt;
  }
  return static_cast<int>((value - first) / stride);
}

int StridedRange::count_within(std::int64_t low, std::int64_t high) const {
  const std::int64_t steps = ((stride > 0 ? high : low) - first) / stride;
  return static_cast<int>(std::min<std::int64_t>(count, steps + 1));
}

Ranges::Ranges(std::span<const int> values) {
  for (const int value : values) {
    add(value);
  }
}

void Ranges::add(std::int64_t value) {
  index_.reset();
  if (!runs_.empty()) {
    const StridedRange latest = range_of(static_cast<int>(runs_.size()) - 1);
    const std::int64_t step = value - latest.last();
    rising_ = rising_ && step > 0;
    if (latest.count == 1 ? std::abs(step) <= INT_MAX : step == latest.stride) {
      runs_.back().stride = static_cast<int>(step);
      ++runs_.back().end;
      return;
    }
  }
  runs_.push_back({value, 1, size() + 1});
}

void Ranges::add(StridedRange range) {
  // Whatever came before, the last run has this stride after three values.
  const int singly = std::min(range.count, 3);
  for (int index = 0; index < singly; ++index) {
    add(range[index]);
  }
  if (range.count > singly) {
    runs_.back().end += range.count - singly;
  }
}

int Ranges::run_at(int index) const {
  return static_cast<int>(std::ranges::upper_bound(runs_, index, {}, &Run::end) - runs_.begin());
}

std::int64_t Ranges::operator[](int index) const {
  const int run = run_at(index);
  return range_of(run)[index - start_of(run)];
}

StridedRange Ranges::leading_values(StridedRange indices) const {
  const int run = run_at(static_cast<int>(indices.first));
  const StridedRange values = range_of(run);
  const int count = indices.count_within(start_of(run), runs_[run].end - 1);
  const std::int64_t first = values[static_cast<int>(indices.first) - start_of(run)];
  const std::int64_t stride = std::int64_t{values.stride} * indices.stride;
  return count > 1 && std::abs(stride) <= INT_MAX
             ? StridedRange{first, count, static_cast<int>(stride)}
             : StridedRange{first};
}

int Ranges::count_below(std::int64_t value) const {
  const auto after = std::ranges::lower_bound(runs_, value, {}, &Run::first);
  const int run = static_cast<int>(after - runs_.begin()) - 1;
  return run < 0 ? 0 : start_of(run) + range_of(run).count_within(runs_[run].first, value - 1);
}

std::optional<int> Ranges::find_in(int run, std::int64_t value) const {
  const std::optional<int> offset = range_of(run).find(value);
  return offset ? std::optional(start_of(run) + *offset) : std::nullopt;
}

std::optional<int> Ranges::find(std::int64_t value) const {
  if (rising_) {
    const auto after = std::ranges::upper_bound(runs_, value, {}, &Run::first);
    const int run = static_cast<int>(after - runs_.begin()) - 1;
    return run < 0 ? std::nullopt : find_in(run, value);
  }
  if (std::ssize(runs_) > few_runs) {
    return find_by_index(value);
  }
  std::optional<int> found;
  for (int run = 0; !found && run < std::ssize(runs_); ++run) {
    found = find_in(run, value);
  }
  return found;
}

Ranges::Index Ranges::make_index() const {
  Index index;
  for (int run = 0; run < std::ssize(runs_); ++run) {
    if (range_of(run).count >= long_run) {
      index.long_runs.push_back(run);
      continue;
    }
    for (int single = start_of(run); single < runs_[run].end; ++single) {
      index.singles.push_back(single);
    }
  }
  std::ranges::sort(index.long_runs, {}, [&](int run) { return order_of(range_of(run)); });
  std::ranges::sort(index.singles, {}, [&](int single) { return (*this)[single]; });
  return index;
}

std::optional<int> Ranges::find_by_index(std::int64_t value) const {
  if (!index_) {
    index_ = std::make_unique<const Index>(make_index());
  }
  const auto step_of = [&](int run) { return std::abs(runs_[run].stride); };
  const auto order = [&](int run) { return order_of(range_of(run)); };
  const std::vector<int>& runs = index_->long_runs;
  for (auto first = runs.begin(); first != runs.end();) {
    const int step = step_of(*first);
    const auto after =
        std::ranges::upper_bound(first, runs.end(), order_of({value, 1, step}), {}, order);
    if (const auto found = after != first ? find_in(after[-1], value) : std::nullopt) {
      return found;
    }
    first = std::ranges::upper_bound(after, runs.end(), step, {}, step_of);
  }
  const auto value_at = [&](int single) { return (*this)[single]; };
  const auto single = std::ranges::lower_bound(index_->singles, value, {}, value_at);
  return single != index_->singles.end() && value_at(*single) == value ? std::optional(*single)
                                                                       : std::nullopt;
}

int Ranges::count_alike(StridedRange range, std::optional<int> index) const {
  if (index) {
    const StridedRange holder = range_of(run_at(*index));
    return range.stride % holder.stride == 0 ? range.count_within(holder.lowest(), holder.highest())
                                             : 1;
  }
  if (!rising_) {
    return 1;
  }
  const int below = count_below(range.first);
  return range.count_within(below > 0 ? (*this)[below - 1] + 1 : range.lowest(),
                            below < size() ? (*this)[below] - 1 : range.highest());
}

void Ranges::select(StridedRange range, bool present, int start, Ranges& found) const {
  while (range.count > 0) {
    const std::optional<int> index = find(range.first);
    const int count = count_alike(range, index);
    if (index.has_value() == present) {
      found.add({start, count});
    }
    start += count;
    range = range.after(count);
  }
}

}  // namespace weft
