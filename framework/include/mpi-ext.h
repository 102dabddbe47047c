/* What Weft has beyond the MPI standard, by the names that Open MPI and MPICH use. A program that
 * uses one of these datatypes or functions no longer runs on every library of the standard ABI. */
#ifndef WEFT_MPI_EXT_H
#define WEFT_MPI_EXT_H

#include "mpi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Which of Open MPI's extensions are declared here. They do not say what a query answers. */
#define OMPI_HAVE_MPI_EXT 1
#define OMPI_HAVE_MPI_EXT_CUDA 1
#define OMPI_HAVE_MPI_EXT_ROCM 1
#define OMPI_HAVE_MPI_EXT_SHORTFLOAT 1

/* IEEE binary16, complex numbers of it, and bfloat16. The standard ABI leaves these handles free,
 * among those of the types with the same size. */
#define MPIX_C_FLOAT16 ((MPI_Datatype)0x24a)
#define MPIX_SHORT_FLOAT MPIX_C_FLOAT16
#define MPIX_C_SHORT_FLOAT_COMPLEX ((MPI_Datatype)0x253)
#define MPIX_CXX_SHORT_FLOAT_COMPLEX ((MPI_Datatype)0x257)
#define MPIX_BFLOAT16 ((MPI_Datatype)0x24e)

/* The error classes of user-level fault mitigation. Their codes are the classes themselves. */
#define MPIX_ERR_PROC_FAILED 101
#define MPIX_ERR_PROC_FAILED_PENDING 102
#define MPIX_ERR_REVOKED 103

/* Whether buffers may lie in a GPU's memory. They may not. */
#define MPIX_CUDA_AWARE_SUPPORT 0
#define MPIX_ROCM_AWARE_SUPPORT 0

#define MPIX_GPU_SUPPORT_CUDA 0
#define MPIX_GPU_SUPPORT_ZE 1
#define MPIX_GPU_SUPPORT_HIP 2

int MPIX_Query_cuda_support(void);
int MPIX_Query_hip_support(void);
int MPIX_Query_rocm_support(void);
int MPIX_Query_ze_support(void);
int MPIX_GPU_query_support(int gpu_type, int* is_supported);

#ifdef __cplusplus
}
#endif

#endif
