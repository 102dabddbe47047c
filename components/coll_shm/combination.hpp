// Combining one array from each of some ranks, with the brackets that coll_basic uses too.
#pragma once

#include <bit>
#include <weft/coll/butterfly.hpp>

#include "pieces.hpp"

namespace weft::shm {

/// `source(rank)` is that rank's array. Brackets are those of a full binary tree, in which a leaf
/// is one rank, a pair, or absent.
template <class Source>
class Combination {
 public:
  Combination(weft_kernel kernel, Count extent, Source source)
      : kernel_(kernel), extent_(extent), source_(source) {}

  /// A reduction over at least two ranks. `out` may be a source: only the last step writes it.
  void of_all(int ranks, std::byte* out, Count count) {
    if (ranks == 2) {
      return kernel_(source_(0), source_(1), out, count);
    }
    const Butterfly butterfly(ranks);
    pairs_ = butterfly.pairs;
    leaves_ = butterfly.corners;
    into(0, leaves_, out, count);
  }

  /// The same over the first `ranks`, as recursive doubling finds it on rank `last`. That is the
  /// last of them, or the one after.
  void of_first(int ranks, int last, std::byte* out, Count count) {
    leaves_ = ranks;
    const auto width = static_cast<int>(std::bit_ceil(static_cast<unsigned>(last) + 1));
    into(last + 1 - width, width, out, count);
  }

 private:
  /// Partial results are this long at most, and so stay in the first-level cache.
  static constexpr Count stretch = 4096;
  static constexpr Count levels = std::bit_width(unsigned{Signature::most_ranks});

  [[gnu::noinline]] void into(int first, int width, std::byte* out, Count count) {
    // Nothing waits in here, so all threads can share this.
    alignas(64) static std::array<std::byte, 2 * levels * stretch> spare;
    const Pieces parts = Pieces::within(stretch, count, extent_);
    for (Count index = 0, end = parts.count(); index < end; ++index) {
      offset_ = parts[index].begin * extent_;
      count_ = parts[index].size();
      value_of(first, width, out + offset_, spare.data());
    }
  }

  /// The result for a run of leaves, not all absent: in `out`, unless it is one rank's own array.
  const std::byte* value_of(int first, int width, std::byte* out, std::byte* spare) const {
    if (width > 1) {
      const int half = width / 2;
      const int middle = first + half;
      if (middle <= 0 || middle >= leaves_) {
        return value_of(middle <= 0 ? middle : first, half, out, spare);
      }
      const std::byte* left = value_of(first, half, spare, spare + stretch);
      const std::byte* right = value_of(middle, half, spare + stretch, spare + 2 * stretch);
      kernel_(left, right, out, count_);
      return out;
    }
    if (first >= pairs_) {
      return source_(first + pairs_) + offset_;
    }
    kernel_(source_(2 * first) + offset_, source_(2 * first + 1) + offset_, out, count_);
    return out;
  }

  weft_kernel kernel_;
  Count extent_;
  Source source_;
  /// The leaves from 0 up to `leaves_` are present, and the first `pairs_` are pairs.
  int leaves_ = 0;
  int pairs_ = 0;
  Count offset_ = 0;
  Count count_ = 0;
};

}  // namespace weft::shm
