/* Compiled against another library's header: what it has beside MPI 3.1. The last call is one that
 * Weft lacks, under the default error handler. */
#include <string.h>

#include "../programs/expect.h"

/* The header may be older than these, so they are declared here, and found at run time. */
#ifndef MPI_BUFFER_AUTOMATIC
#define MPI_BUFFER_AUTOMATIC ((void*)-2)
#endif
__attribute__((weak)) int MPI_Abi_get_version(int* major, int* minor);
__attribute__((weak)) int MPI_Comm_attach_buffer(MPI_Comm comm, void* buffer, int size);
__attribute__((weak)) int MPI_Comm_detach_buffer(MPI_Comm comm, void* buffer, int* size);
__attribute__((weak)) int MPIX_Barrier_init(MPI_Comm comm, MPI_Info info, MPI_Request* request);
__attribute__((weak)) int MPIX_Query_cuda_support(void);

#ifdef OPEN_MPI
#define LACKING OMPI_Comm_failure_inject

static void check_family(void) {
  int major = 0;
  int minor = 0;
  MPI_Get_version(&major, &minor);
  EXPECT(major == MPI_VERSION && minor == MPI_SUBVERSION);

  MPI_Request request;
  MPIX_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);

  MPI_Comm part;
  MPI_Comm_split_type(MPI_COMM_WORLD, OMPI_COMM_TYPE_HOST, 0, MPI_INFO_NULL, &part);
  EXPECT(size_of(part) == size_of(MPI_COMM_WORLD));
  MPI_Comm_split_type(MPI_COMM_WORLD, OMPI_COMM_TYPE_HWTHREAD, 0, MPI_INFO_NULL, &part);
  EXPECT(size_of(part) == 1);
}
#else
#define LACKING MPIX_Threadcomm_start

static void check_family(void) {
  void* buffer = NULL;
  int size = 0;
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  MPI_Buffer_detach(&buffer, &size);
  EXPECT(buffer == MPI_BUFFER_AUTOMATIC);
  buffer = NULL;
  MPI_Comm_attach_buffer(MPI_COMM_WORLD, MPI_BUFFER_AUTOMATIC, 0);
  MPI_Comm_detach_buffer(MPI_COMM_WORLD, &buffer, &size);
  EXPECT(buffer == MPI_BUFFER_AUTOMATIC);
}
#endif

__attribute__((weak)) int LACKING(MPI_Comm comm);

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int major = 0;
  int minor = 0;
  MPI_Abi_get_version(&major, &minor);
  EXPECT(major == -1 && minor == -1 && MPIX_Query_cuda_support() == 0);
  check_family();
  MPI_Aint address = 0;
  MPI_Get_address(MPI_IN_PLACE, &address);
  EXPECT(address == (MPI_Aint)MPI_IN_PLACE);

  MPI_Comm patient;
  MPI_Comm_dup(MPI_COMM_WORLD, &patient);
  MPI_Comm_set_errhandler(patient, MPI_ERRORS_RETURN);
  EXPECT(LACKING(patient) == MPI_ERR_UNSUPPORTED_OPERATION);
  print_error(MPI_Send(&major, 1, MPI_INT, 0, -5, patient));
  MPI_Barrier(MPI_COMM_WORLD);
  LACKING(MPI_COMM_WORLD);
  return MPI_Finalize();
}
