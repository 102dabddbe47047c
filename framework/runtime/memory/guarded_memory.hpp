// The memory that MPI gives to a program which runs under a memory checker.
#pragma once

#include <cstddef>

#include "runtime/memory/shared_memory.hpp"

namespace weft {

/// For MPI_Alloc_mem. It comes from malloc, so the checker guards it, sees it leak and follows the
/// pointers in it. Peers cannot map it.
void* allocate_checked(std::size_t size, std::size_t alignment);
/// Returns false if `memory` is not the start of such an allocation.
bool free_checked(void* memory);

/// For a window. As `allocate_shareable`, but the checker reports an access just beside it, and one
/// after it is freed.
void* allocate_guarded(std::size_t size, std::size_t alignment, AtFork at_fork);
void free_guarded(void* memory);

}  // namespace weft
