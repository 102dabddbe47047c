// Collective writes, which turn the ranks' small interleaved pieces into large ones.
#pragma once

#include <memory>
#include <optional>

#include "collector.hpp"

namespace weft::posix {

class Aggregation {
 public:
  /// Collective. Returns null on every rank if the ranks had better write alone. Otherwise every
  /// rank must `run` the result.
  static std::shared_ptr<Aggregation> agree(File& file, const weft_io_access& access);

  Aggregation(const File& file, const weft_io_access& access, Span whole, std::int64_t largest);

  /// The most bytes that any rank writes.
  std::int64_t largest_share() const { return largest_share_; }
  /// Messages on their way point into this object and the caller's data, and other ranks wait for
  /// them. So all memory was taken beforehand, and this rank's failure is thrown only at the end.
  void run(Carrier& carrier);

 private:
  void introduce(File& file, std::int64_t own_sources);
  bool advance();

  Settings settings_;
  std::int64_t largest_share_;
  bool news_ = false;
  Domains domains_;
  Sender sender_;
  std::vector<std::int64_t> first_offsets_;
  /// This rank's number as an aggregator, or -1.
  int aggregator_ = -1;
  std::optional<Collector> collector_;
};

}  // namespace weft::posix
