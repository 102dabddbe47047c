// What the owner of a segment (shared_memory.cpp) and those who map it (shared_mappings.cpp) agree
// on. A segment is a process's one sparse, nameless file. It never shrinks, so a mapping of it
// stays valid whatever its owner frees.
#pragma once

#include <sys/stat.h>
#include <weft/services/memory.h>

#include <cstdint>

namespace weft {

/// Segments grow, and are mapped, in multiples of this, which keeps mappings few.
inline constexpr std::uint64_t segment_granule = std::uint64_t{4} << 20U;

/// Process ids and descriptors are reused; together with the inode they name one file.
inline std::uint64_t segment_identity(std::int32_t pid, const struct stat& file) {
  return static_cast<std::uint64_t>(pid) << 32U | static_cast<std::uint32_t>(file.st_ino);
}

/// Where that byte is if the segment is this process's own, and otherwise null.
void* own_address(const weft_shared& shared);

}  // namespace weft
