// This process's shareable memory.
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

/// The same for MPI_Alloc_mem, which a fork copies. It is not zeroed, and as quick as malloc.
void* allocate_for_program(std::size_t size, std::size_t alignment);
bool free_for_program(void* memory);
/// From now on that memory is lasting, as all other shareable memory is. Keeping track costs more
/// than allocating, so it starts only when something is to be kept.
void pledge_program_memory();

std::optional<weft_shared> locate_shareable(const void* memory, std::size_t size);
/// Judges by the segment's, since a program that closes descriptors of ours closes them all.
bool program_closed_descriptors();
/// The most bytes that the machine, or the container, could ever provide.
std::uint64_t memory_capacity();

}  // namespace weft
