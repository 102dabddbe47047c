/* Compiled against another library's header: reduces each 16-bit float that it has, and names it.
 */
#include "../programs/expect.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

static MPI_Datatype seen;

static void note_type(void* in, void* inout, int* count, MPI_Datatype* type) {
  (void)in, (void)inout, (void)count;
  seen = *type;
}

/* `one` and `three` are the bits of those numbers. A complex number has two parts. */
static void check(const char* name, MPI_Datatype type, int parts, int one, int three) {
  int size = 0;
  MPI_Type_size(type, &size);
  EXPECT(size == 2 * parts);
  unsigned short numbers[] = {one, one, one};
  MPI_Allreduce(MPI_IN_PLACE, numbers, 2 / parts, type, MPI_SUM, MPI_COMM_WORLD);
  EXPECT(numbers[0] == three && numbers[1] == three && numbers[2] == one);

  MPI_Op operation;
  MPI_Op_create(note_type, 1, &operation);
  unsigned short others[] = {one, one};
  MPI_Reduce_local(others, numbers, 1, type, operation);
  MPI_Op_free(&operation);
  EXPECT(seen == type && MPI_Type_f2c(MPI_Type_c2f(type)) == type);
  printf("%s %#x\n", name, MPI_Type_c2f(type));
}

#define CHECK_BINARY16(type, parts) check(#type, type, parts, 0x3C00, 0x4200)

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
#ifdef MPIX_C_FLOAT16
  CHECK_BINARY16(MPIX_C_FLOAT16, 1);
#endif
#ifdef MPIX_SHORT_FLOAT
  CHECK_BINARY16(MPIX_SHORT_FLOAT, 1);
  CHECK_BINARY16(MPIX_C_SHORT_FLOAT_COMPLEX, 2);
  CHECK_BINARY16(MPIX_CXX_SHORT_FLOAT_COMPLEX, 2);
#endif
#ifdef MPIX_BFLOAT16
  check("MPIX_BFLOAT16", MPIX_BFLOAT16, 1, 0x3F80, 0x4040);
#endif
  return MPI_Finalize();
}
