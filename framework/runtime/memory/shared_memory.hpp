// This process's shareable memory, and its mappings of other processes'.
#pragma once

#include <weft/services/memory.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace weft {

/// What a forked child has in place of some shareable memory.
enum class AtFork : std::uint8_t {
  shared,  ///< The same memory.
  copied   ///< A private copy, as of the fork.
};

/// Zeroed memory that peers on this machine can map, though under `ulimit -f` what a fork copies
/// may be private. Throws MPI_ERR_NO_MEM past `memory_capacity`.
void* allocate_shareable(std::size_t size, std::size_t alignment, AtFork at_fork);
/// Returns false if `memory` is not the start of a live allocation.
bool free_shareable(void* memory);
std::optional<weft_shared> locate_shareable(const void* memory, std::size_t size);
/// The file that all of it is in. Any thread may ask, once the first allocation is over.
int segment_descriptor();
/// Judges by that one, since a program that closes descriptors of ours closes them all.
bool program_closed_descriptors();
/// The most bytes that the machine, or the container, could ever provide.
std::uint64_t memory_capacity();

void* map_shared(const weft_shared& shared, std::size_t size);
void unmap_shared(void* memory);
/// Drops the cached mappings of a process that we no longer talk to.
void forget_segment(std::uint64_t segment);

extern const weft_memory_services memory_services;

}  // namespace weft
