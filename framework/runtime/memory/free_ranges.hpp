// The bookkeeping of an allocator: which ranges of a space are free.
#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace weft {

/// `alignment` is a power of two.
constexpr std::uint64_t round_down(std::uint64_t value, std::uint64_t alignment) {
  return value & ~(alignment - 1);
}
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t alignment) {
  return round_down(value + alignment - 1, alignment);
}

/// Hands out the smallest range that fits and merges neighbours that come back, both in
/// logarithmic time however fragmented the space is.
class FreeRanges {
 public:
  std::optional<std::uint64_t> take(std::uint64_t size, std::uint64_t alignment) {
    auto fit = by_size_.lower_bound({size, 0});
    if (fit != by_size_.end() &&
        round_up(fit->second, alignment) + size > fit->second + fit->first) {
      fit = by_size_.lower_bound({size + alignment - 1, 0});
    }
    if (fit == by_size_.end()) {
      return std::nullopt;
    }
    const auto [length, begin] = *fit;
    const std::uint64_t start = round_up(begin, alignment);
    erase(by_start_.find(begin));
    insert(begin, start - begin);
    insert(start + size, begin + length - start - size);
    return start;
  }

  void give(std::uint64_t start, std::uint64_t size) {
    if (const auto next = by_start_.find(start + size); next != by_start_.end()) {
      size += next->second;
      erase(next);
    }
    if (const auto after = by_start_.lower_bound(start); after != by_start_.begin()) {
      if (const auto before = std::prev(after); before->first + before->second == start) {
        start = before->first;
        size += before->second;
        erase(before);
      }
    }
    insert(start, size);
  }

 private:
  using SizeByStart = std::map<std::uint64_t, std::uint64_t>;

  void insert(std::uint64_t start, std::uint64_t size) {
    if (size != 0) {
      by_start_.emplace(start, size);
      by_size_.emplace(size, start);
    }
  }
  void erase(SizeByStart::iterator range) {
    by_size_.erase({range->second, range->first});
    by_start_.erase(range);
  }

  SizeByStart by_start_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> by_size_;
};

}  // namespace weft
