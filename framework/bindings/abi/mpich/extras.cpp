// What MPICH's library exports that no table can say: constants that are variables, a callback, and
// an inquiry.
#include "abi/special.hpp"

#pragma GCC visibility push(default)
extern "C" {

// They hold our own values, and so need no converting. Their names are macros in our header.
int* unweighted __asm__("MPI_UNWEIGHTED") = MPI_UNWEIGHTED;
int* weights_empty __asm__("MPI_WEIGHTS_EMPTY") = MPI_WEIGHTS_EMPTY;
MPI_T_pvar_handle all_handles __asm__("MPI_T_PVAR_ALL_HANDLES") = MPI_T_PVAR_ALL_HANDLES;

int MPIR_Dup_fn(int /*owner*/, int /*keyval*/, void* /*state*/, void* value, void* copy,
                int* wanted) {
  *static_cast<void**>(copy) = value;
  *wanted = 1;
  return MPI_SUCCESS;
}

// Intel's libmpi_shm_heap_proxy.so exits without this. Offered no heap, it uses the C library's.
void impi_shm_heap_proxy_init(void* /*heap*/, int /*size*/) {}

int PMPIX_GPU_query_support(int /*kind*/, int* supported) {
  *supported = 0;
  return MPI_SUCCESS;
}
[[gnu::weak, gnu::alias("PMPIX_GPU_query_support")]] int MPIX_GPU_query_support(int, int*);
}
#pragma GCC visibility pop

std::optional<int> weft::abi::split_by_own_type(MPI_Comm /*comm*/, int /*split_type*/, int /*key*/,
                                                MPI_Info /*info*/, MPI_Comm* /*made*/) {
  return std::nullopt;
}
