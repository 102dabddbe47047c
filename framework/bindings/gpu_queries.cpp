// The functions of mpi-ext.h that ask whether buffers may lie in a GPU's memory. They need no
// running job.
#include <mpi-ext.h>

extern "C" {

[[gnu::visibility("default")]] int MPIX_Query_cuda_support() {
  return MPIX_CUDA_AWARE_SUPPORT;
}

[[gnu::visibility("default")]] int MPIX_Query_rocm_support() {
  return MPIX_ROCM_AWARE_SUPPORT;
}

[[gnu::visibility("default")]] int MPIX_Query_hip_support() {
  return MPIX_ROCM_AWARE_SUPPORT;
}

[[gnu::visibility("default")]] int MPIX_Query_ze_support() {
  return 0;
}

[[gnu::visibility("default")]] int MPIX_GPU_query_support(int gpu_type, int* is_supported) {
  if (gpu_type < MPIX_GPU_SUPPORT_CUDA || gpu_type > MPIX_GPU_SUPPORT_HIP ||
      is_supported == nullptr) {
    return MPI_ERR_ARG;
  }
  *is_supported = 0;
  return MPI_SUCCESS;
}
}
