/* A matrix is spread over the ranks, one tile each. The ranks draw tasks from a shared counter, and
 * each task adds a patch of ones somewhere in the matrix, without its owner taking part.
 * An argument gives the number of tasks. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { tile = 256, patch = 16 };

static long next_task(MPI_Win counter) {
  const long one = 1;
  long task;
  MPI_Fetch_and_op(&one, &task, MPI_LONG, 0, 0, MPI_SUM, counter);
  MPI_Win_flush(0, counter);
  return task;
}

static void add_patch(const double* values, int owner, int row, int column, MPI_Win matrix) {
  const int whole[2] = {tile, tile};
  const int part[2] = {patch, patch};
  const int start[2] = {row, column};
  MPI_Datatype place;
  MPI_Type_create_subarray(2, whole, part, start, MPI_ORDER_C, MPI_DOUBLE, &place);
  MPI_Type_commit(&place);
  MPI_Accumulate(values, patch * patch, MPI_DOUBLE, owner, 0, 1, place, MPI_SUM, matrix);
  MPI_Type_free(&place);
  MPI_Win_flush(owner, matrix);
}

/* A window of zeroes, open to all ranks. */
static MPI_Win open_window(MPI_Aint bytes, void* base) {
  MPI_Win window;
  MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, base, &window);
  MPI_Win_lock_all(0, window);
  memset(*(void**)base, 0, bytes);
  MPI_Win_sync(window);
  MPI_Barrier(MPI_COMM_WORLD);
  return window;
}

static void close_window(MPI_Win window) {
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int tasks = argc > 1 ? atoi(argv[1]) : 20000;
  int rank;
  int size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double ones[patch * patch];
  for (int cell = 0; cell < patch * patch; ++cell) {
    ones[cell] = 1;
  }
  double* cells;
  long* drawn;
  MPI_Win matrix = open_window(tile * tile * sizeof *cells, &cells);
  MPI_Win counter = open_window(8 * sizeof *drawn, &drawn);

  const double start = MPI_Wtime();
  for (long task = next_task(counter); task < tasks; task = next_task(counter)) {
    add_patch(ones, task % size, task * 37 % (tile - patch), task * 101 % (tile - patch), matrix);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  double seconds = MPI_Wtime() - start;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);

  MPI_Win_sync(matrix);
  double sum = 0;
  for (int cell = 0; cell < tile * tile; ++cell) {
    sum += cells[cell];
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("the sum is %.0f\n%.0f ns a step\n", sum, seconds * 1e9 / tasks);
  }
  close_window(counter);
  close_window(matrix);
  MPI_Finalize();
  return 0;
}
