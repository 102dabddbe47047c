// Shared mappings of a file, where its file system is known to keep them and writes in one cache.
#pragma once

#include <memory>
#include <mutex>

#include "pieces.hpp"

namespace weft::posix {

/// Whether files can be mapped on some file systems whose `f_type` is `kind`.
bool may_be_mapped(std::uint32_t kind);

/// A stretch of a file in memory. It may reach beyond the file's end.
class Mapping {
 public:
  /// Mappings start at multiples of their size.
  static constexpr std::int64_t size = 32 << 20;

  Mapping(std::byte* base, std::int64_t start);
  Mapping(const Mapping&) = delete;
  ~Mapping();

  std::int64_t start() const { return start_; }
  Bytes bytes() const { return {base_, size}; }

 private:
  std::byte* base_;
  std::int64_t start_;
};

/// Makes a file's mappings, and keeps the last for the next write unless addresses are short.
/// Threads may share it.
class Mapper {
 public:
  /// Whether the file can be mapped. The first call finds out, and must come before the others.
  bool serves(int descriptor);
  /// Whether faults are cheaper once the file system has been asked for the space.
  bool gains_from_reserving() const { return gains_from_reserving_; }

  /// The mapping that holds `offset`, or null if the system refuses.
  std::shared_ptr<const Mapping> at(std::int64_t offset);
  /// Starts the system's read-ahead, which brings in the pages that follow, holes included, in
  /// ever larger groups. One fault serves a whole group.
  void read_ahead_from(std::int64_t offset) const;
  /// Before the file is closed, with no access under way.
  void release();

 private:
  void examine(int descriptor);

  std::once_flag examined_;
  /// Negative if the file cannot be mapped.
  int descriptor_ = -1;
  bool gains_from_reserving_ = false;
  std::mutex last_mutex_;
  std::shared_ptr<const Mapping> last_;
};

}  // namespace weft::posix
