// Folding any number of records into a few batches.
#pragma once

#include <vector>

#include "observe/statement.hpp"

namespace weft {

/// Records are of one sort if they differ only in their peers, tags and sizes.
class Folding {
 public:
  /// Up to this many envelopes of a sort stay apart. More are joined where their tags or peers are
  /// consecutive.
  static constexpr std::size_t most_apart = 8;
  /// If that leaves more than this, they are joined by peer, or by tag, or else all in one.
  static constexpr std::size_t most_of_a_sort = 32;
  /// What lies beyond so many batches is only counted.
  static constexpr std::size_t most_batches = 64;

  void add(const WaitRecord& record);
  /// Sorts are in the order of their first records, and their batches in order of peer and tag.
  Batches batches() const;

  /// The part of a batch in which records of a sort differ.
  struct Spread {
    std::int32_t first_rank, last_rank, first_tag, last_tag;
    std::int64_t least_bytes, most_bytes, count;
  };

 private:
  struct Sort {
    WaitRecord model;
    std::vector<Spread> members;
  };

  std::vector<Sort> sorts_;
  std::int64_t left_out_ = 0;
};

}  // namespace weft
