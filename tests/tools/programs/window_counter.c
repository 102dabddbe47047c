/* Every rank adds 1 to a counter on rank 0, ROUNDS times under an exclusive lock, and rank 0 prints
 * the sum. Usage: window_counter create|allocate ROUNDS [leak|stray]
 *   leak   reads the sum after MPI_Finalize, from a window that was never freed
 *   stray  puts past the end of the window */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
  const char* twist = argc > 3 ? argv[3] : "";
  int rank = 0;
  int own = 0;
  int* counter = &own;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "create") == 0) {
    MPI_Win_create(counter, sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  } else {
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &window);
  }
  *counter = 0;
  MPI_Barrier(MPI_COMM_WORLD);

  for (int round = atoi(argv[2]); round > 0; --round) {
    int value = 0;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush(0, window);
    ++value;
    MPI_Put(&value, 1, MPI_INT, 0, strcmp(twist, "stray") == 0, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
  }

  MPI_Barrier(MPI_COMM_WORLD);
  if (strcmp(twist, "leak") != 0) {
    own = *counter;
    counter = &own;
    MPI_Win_free(&window);
  }
  MPI_Finalize();
  if (rank == 0) {
    printf("%d\n", *counter);
  }
  return 0;
}
