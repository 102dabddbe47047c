/* Built for another library's ABI. Times an 8-byte ping-pong through the adapter, through its
 * Fortran library, and past both, in batches that take turns, and prints the median of each. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum Way { native, c_adapter, fortran_adapter, ways };
enum { batches = 201, trips = 2000 };

/* MPI_DOUBLE and MPI_COMM_WORLD in the standard ABI. */
enum { native_double = 0x214, native_world = 0x101 };

static int (*native_send)(void*, int, intptr_t, int, int, intptr_t);
static int (*native_receive)(void*, int, intptr_t, int, int, intptr_t, void*);
static void (*fortran_send)(void*, int*, int*, int*, int*, int*, int*);
static void (*fortran_receive)(void*, int*, int*, int*, int*, int*, int*, int*);

static void find(void* function, void* library, const char* name) {
  *(void**)function = dlsym(library, name);
  if (*(void**)function == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

static double batch(enum Way way, int rank) {
  int other = 1 - rank;
  int one = 1;
  int code = 0;
  int type = MPI_Type_c2f(MPI_DOUBLE);
  int world = MPI_Comm_c2f(MPI_COMM_WORLD);
  int room[8];
  MPI_Status status;
  double value = 0;
  const double start = MPI_Wtime();
  for (int step = rank; step < 2 * trips + rank; ++step) {
    const int sends = step % 2 == 0;
    if (way == native) {
      sends ? native_send(&value, 1, native_double, other, 1, native_world)
            : native_receive(&value, 1, native_double, other, 1, native_world, room);
    } else if (way == c_adapter) {
      sends ? MPI_Send(&value, 1, MPI_DOUBLE, other, 1, MPI_COMM_WORLD)
            : MPI_Recv(&value, 1, MPI_DOUBLE, other, 1, MPI_COMM_WORLD, &status);
    } else {
      sends ? fortran_send(&value, &one, &type, &other, &one, &world, &code)
            : fortran_receive(&value, &one, &type, &other, &one, &world, room, &code);
    }
  }
  return (MPI_Wtime() - start) * 1e9 / (2 * trips);
}

static int compare(const void* first, const void* second) {
  return (*(const double*)first > *(const double*)second) -
         (*(const double*)first < *(const double*)second);
}

static double median(double* values) {
  qsort(values, batches, sizeof *values, compare);
  return values[batches / 2];
}

int main(int argc, char** argv) {
  void* fortran = dlopen(argv[1], RTLD_NOW);
  MPI_Init(&argc, &argv);
  find(&native_send, fortran, "weft_MPI_Send");
  find(&native_receive, fortran, "weft_MPI_Recv");
  find(&fortran_send, fortran, "mpi_send_");
  find(&fortran_receive, fortran, "mpi_recv_");
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  /* A ratio is taken between neighbouring batches, since the machine's speed drifts. */
  static double results[ways][batches];
  for (int index = 0; index < batches; ++index) {
    results[native][index] = batch(native, rank);
    results[c_adapter][index] = batch(c_adapter, rank) / results[native][index];
    results[fortran_adapter][index] = batch(fortran_adapter, rank) / results[native][index];
  }
  if (rank == 0) {
    printf("native %.0f ns; C %.3f times that, Fortran %.3f\n", median(results[native]),
           median(results[c_adapter]), median(results[fortran_adapter]));
  }
  return MPI_Finalize();
}
