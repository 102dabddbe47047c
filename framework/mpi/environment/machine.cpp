// What a program asks of its machine: its name, and memory that peers can map.
#include <algorithm>
#include <bit>
#include <cstring>
#include <weft/error.hpp>

#include "calls/environment.hpp"
#include "mpi/info/info.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/memory/shared_memory.hpp"

namespace weft {

void calls::get_processor_name(char* name, int& resultlen) {
  constexpr std::size_t longest = 127;  // What fits MPICH's ABI too.
  resultlen = static_cast<int>(job().host_name.copy(name, longest));
  name[resultlen] = '\0';
}

void calls::alloc_mem(Count size, const Info* info, void* baseptr) {
  if (size < 0) {
    fail(MPI_ERR_ARG, "size is {}, and may not be negative", size);
  }
  const Count hint =
      info != nullptr ? info->integer("mpi_minimum_memory_alignment").value_or(1) : 1;
  const std::size_t alignment = hint > 0 && std::has_single_bit<std::uint64_t>(hint) ? hint : 1;
  void* memory = allocate_shareable(std::max<Count>(size, 1), alignment, AtFork::copied);
  std::memcpy(baseptr, &memory, sizeof memory);
}

void calls::free_mem(void* base) {
  if (base != nullptr && !free_shareable(base)) {
    fail(MPI_ERR_BASE, "base is not memory from MPI_Alloc_mem, or was freed before");
  }
}

}  // namespace weft
