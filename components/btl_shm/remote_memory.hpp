// Copying to and from another process's memory: with memcpy where it is shareable, and otherwise
// by the kernel, which may refuse.
#pragma once

#include <weft/services/memory.h>

#include <cstdint>
#include <span>
#include <vector>

#include "process.hpp"

namespace weft::shm {

using Runs = std::span<const weft_run>;

inline std::uint64_t size_of(Runs runs) {
  std::uint64_t size = 0;
  for (const weft_run& run : runs) {
    size += run.size;
  }
  return size;
}

enum class Direction { read, write };

/// Some runs of a process's memory, for another process. Plain data.
struct MemoryDescription {
  std::uint64_t size;
  /// The one run, or else the array of them.
  const void* address;
  std::uint32_t run_count;
  std::uint32_t shareable;
  weft_shared shared;

  /// An array of several runs must outlive every use of the description.
  static MemoryDescription of(Runs runs);
};

/// Finds byte offsets among runs. It is quick when each offset is near the last.
class RunCursor {
 public:
  explicit RunCursor(Runs runs) : runs_(runs) {}

  /// Fills `pieces` with the start of the range, or all of it, and returns the ones used.
  Runs slice(std::uint64_t offset, std::uint64_t size, std::span<weft_run> pieces);

  template <class Visit>
  void for_each_run(std::uint64_t offset, std::uint64_t size, Visit visit) {
    for (weft_run run; size > 0; offset += run.size, size -= run.size) {
      slice(offset, size, {&run, 1});
      visit(run);
    }
  }

 private:
  Runs runs_;
  std::size_t index_ = 0;
  std::uint64_t start_ = 0;
};

/// Pairs local runs with a description of another process's, byte for byte.
class RemoteMemory {
 public:
  RemoteMemory(const Process& owner, const MemoryDescription& remote, Runs local);
  RemoteMemory(const RemoteMemory&) = delete;
  RemoteMemory& operator=(const RemoteMemory&) = delete;
  ~RemoteMemory();

  /// False, with errno set, if the kernel refused.
  bool copy(Direction direction, std::uint64_t offset, std::uint64_t size);

 private:
  bool fetch_runs();

  const Process& owner_;
  MemoryDescription description_;
  void* mapped_ = nullptr;
  weft_run only_run_;
  std::vector<weft_run> runs_;
  RunCursor local_;
  RunCursor remote_;
};

/// One run, by the kernel. False, with errno set, if it refused.
bool copy_run(Direction direction, const Process& owner, const void* remote, weft_run local);

}  // namespace weft::shm
