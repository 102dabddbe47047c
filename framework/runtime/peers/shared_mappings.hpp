// This process's mappings of other processes' shareable memory.
#pragma once

#include <weft/services/memory.h>

#include <cstddef>
#include <cstdint>

namespace weft {

void* map_shared(const weft_shared& shared, std::size_t size);
void unmap_shared(void* memory);
/// Drops the cached mappings of a process that we no longer talk to.
void forget_segment(std::uint64_t segment);

extern const weft_memory_services memory_services;

}  // namespace weft
