// What a program asks of its machine: its name, and memory that peers can map.
#include <algorithm>
#include <bit>
#include <cstring>
#include <weft/error.hpp>

#include "calls/environment.hpp"
#include "mpi/info/info.hpp"
#include "runtime/checkers/checkers.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/memory/guarded_memory.hpp"
#include "runtime/memory/shared_memory.hpp"

namespace weft {
namespace {

[[gnu::noinline]] std::size_t hinted_alignment(const Info& info) {
  const Count hint = info.integer("mpi_minimum_memory_alignment").value_or(1);
  return hint > 0 && std::has_single_bit<std::uint64_t>(hint) ? hint : 1;
}

}  // namespace

void calls::get_processor_name(char* name, int& resultlen) {
  constexpr std::size_t longest = 127;  // What fits MPICH's ABI too.
  resultlen = static_cast<int>(job().host_name.copy(name, longest));
  name[resultlen] = '\0';
}

void calls::alloc_mem(Count size, const Info* info, void* baseptr) {
  if (size < 0) {
    fail(MPI_ERR_ARG, "size is {}, and may not be negative", size);
  }
  const std::size_t alignment = info != nullptr ? hinted_alignment(*info) : 1;
  const std::size_t bytes = std::max<Count>(size, 1);
  void* memory =
      under_checker() ? allocate_checked(bytes, alignment) : allocate_for_program(bytes, alignment);
  std::memcpy(baseptr, &memory, sizeof memory);
}

void calls::free_mem(void* base) {
  if (base != nullptr && !free_for_program(base) && !free_checked(base)) {
    fail(MPI_ERR_BASE, "base is not memory from MPI_Alloc_mem, or was freed before");
  }
}

}  // namespace weft
