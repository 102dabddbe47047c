// A segment is a process's one sparse, nameless file, from which all its shareable memory comes. It
// never shrinks, so a mapping of it stays valid whatever its owner frees.
#pragma once

#include <weft/services/memory.h>
#include <weft/services/peers.h>

#include <cstdint>
#include <string>

#include "runtime/memory/free_ranges.hpp"
#include "system/file_identity.hpp"

namespace weft {

/// Segments grow, and are mapped, in multiples of this, which keeps mappings few.
inline constexpr std::uint64_t segment_granule = std::uint64_t{4} << 20U;

/// A pid would not do: ranks in containers may all have the same one.
inline std::uint64_t segment_identity(weft_process_name owner) {
  return owner.job + owner.rank;
}

/// What /proc calls the file. It holds this process's view, so that only a process with the same
/// view finds the segment there, and access is never one-sided.
std::string segment_label(std::uint64_t identity);

/// Where that byte is if the segment is this process's own, and otherwise null.
void* own_address(const weft_shared& shared);

/// The owner's side of the file, which is made when it is first needed.
class SegmentFile {
 public:
  struct Range {
    std::uint64_t offset;
    std::uint64_t size;
  };

  /// Takes `wanted` bytes, or as few as `least` if that is what there is. Both are whole pages.
  Range take(std::uint64_t least, std::uint64_t wanted);
  void give(Range range) { free_.give(range.offset, range.size); }
  /// Whether the file could grow by `size`, and stay within half of the limit on file sizes.
  bool has_room_to_spare(std::uint64_t size) const;

  /// Names the first byte.
  const weft_shared& start() const { return start_; }
  /// False once the program has closed the descriptor.
  bool is_open() const { return identity_.still_holds(); }

 private:
  void create();
  std::uint64_t grow(std::uint64_t least, std::uint64_t wanted);

  weft_shared start_{0, 0, 0, -1};
  FileIdentity identity_;
  std::uint64_t size_ = 0;
  FreeRanges free_;
};

}  // namespace weft
