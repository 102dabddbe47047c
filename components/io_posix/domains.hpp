// Which aggregator writes which bytes. The file is cut into blocks from its first byte on, so no
// two aggregators share a block or a stripe of the storage, and a block has the same one in every
// write. A block that is larger than an aggregator's buffer is written as several windows.
#pragma once

#include <vector>

#include "pieces.hpp"
#include "settings.hpp"

namespace weft::posix {

class Domains {
 public:
  /// `whole` is the span of the collective write.
  Domains(weft_communicator* communicator, const Settings& settings, Span whole);

  int count() const { return static_cast<int>(ranks_.size()); }
  int rank_of(int aggregator) const { return ranks_[aggregator]; }
  int aggregator_at(std::int64_t offset) const;
  /// The first offset from this one on that is the aggregator's.
  std::int64_t next_of(int aggregator, std::int64_t offset) const;

  /// The window that holds an offset, as far as it lies within the write.
  Span window_at(std::int64_t offset) const;
  std::int64_t longest_window() const;

 private:
  std::vector<int> ranks_;
  Span whole_;
  std::int64_t block_;
  std::int64_t window_;
  /// After so many blocks the dealing starts again with the first aggregator.
  std::int64_t period_;
};

}  // namespace weft::posix
