/* Calls mpi_f08 with array sections, described as Intel's Fortran compiler describes them. */
#include <stdio.h>

typedef struct {
  void* base;
  long element_size, offset, flags, rank, reserved;
  struct {
    long length, stride, lower;
  } dimensions[2];
} Descriptor;

void mpi_init_f08_(int* error);
void mpi_finalize_f08_(int* error);
void mpi_irecv_f08ts_(Descriptor* buffer, const int* count, int* type, const int* source,
                      const int* tag, int* comm, int* request, int* error);
void mpi_send_f08ts_(Descriptor* buffer, const int* count, int* type, const int* target,
                     const int* tag, int* comm, int* error);
void mpi_wait_f08_(int* request, int* status, int* error);
extern int MPIR_F08_MPI_STATUS_IGNORE_OBJ[5];
extern int mpi_f08_compile_constants_mp_mpi_integer_, mpi_f08_compile_constants_mp_mpi_comm_self_;

int main(void) {
  int sent[3][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}};
  int got[8] = {0};
  /* sent(1:4:2, 1:3:2) and got(2:8:2) */
  Descriptor corners = {sent, 4, 0, 1, 2, 0, {{2, 8, 1}, {2, 32, 1}}};
  Descriptor even = {&got[1], 4, 0, 1, 1, 0, {{4, 8, 1}}};
  int* type = &mpi_f08_compile_constants_mp_mpi_integer_;
  int* comm = &mpi_f08_compile_constants_mp_mpi_comm_self_;
  const int count = 4;
  const int zero = 0;
  int request = 0;
  mpi_init_f08_(NULL);
  mpi_irecv_f08ts_(&even, &count, type, &zero, &zero, comm, &request, NULL);
  mpi_send_f08ts_(&corners, &count, type, &zero, &zero, comm, NULL);
  mpi_wait_f08_(&request, MPIR_F08_MPI_STATUS_IGNORE_OBJ, NULL);
  mpi_finalize_f08_(NULL);
  for (int index = 0; index < 8; ++index) {
    printf("%d ", got[index]);
  }
}
