/* Prints what a program can learn of Weft from its headers. It is also valid C++. */
#include <mpi-ext.h>
#include <stdio.h>

int main(void) {
  char library[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  int supported = -1;
  MPI_Get_library_version(library, &length);
  printf("%s\n", library);
#if WEFT_MPI && WEFT_NUMVERSION >= 10000 && !defined(OPEN_MPI) && !defined(MPICH_VERSION)
  printf("%s %d.%d.%d %d\n", WEFT_VERSION, WEFT_MAJOR_VERSION, WEFT_MINOR_VERSION,
         WEFT_PATCH_VERSION, WEFT_NUMVERSION);
#endif
#if OMPI_HAVE_MPI_EXT_CUDA && OMPI_HAVE_MPI_EXT_ROCM
  printf("macros %d %d\n", MPIX_CUDA_AWARE_SUPPORT, MPIX_ROCM_AWARE_SUPPORT);
  printf("queries %d %d %d %d\n", MPIX_Query_cuda_support(), MPIX_Query_rocm_support(),
         MPIX_Query_hip_support(), MPIX_Query_ze_support());
#endif
  const int known = MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &supported) == MPI_SUCCESS;
  const int refused = MPIX_GPU_query_support(99, &supported) == MPI_ERR_ARG;
  printf("known %d, supported %d, refused %d\n", known, supported, refused);
  return 0;
}
