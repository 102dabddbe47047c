/* Prints the heap bytes that a window adds to the last rank, after use with one neighbour. */
#include <malloc.h>

#include "expect.h"

enum { COPIES = 8 };

static long heap_bytes(void) {
  const struct mallinfo2 heap = mallinfo2();
  return (long)(heap.uordblks + heap.hblkhd);
}

static void make_and_use(MPI_Win* window) {
  const int right = (rank_in(MPI_COMM_WORLD) + 1) % size_of(MPI_COMM_WORLD);
  const long one = 1;
  void* base = NULL;
  MPI_Win_allocate(sizeof one, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, window);
  MPI_Win_lock(MPI_LOCK_SHARED, right, 0, *window);
  MPI_Put(&one, 1, MPI_LONG, right, 0, 1, MPI_LONG, *window);
  MPI_Win_unlock(right, *window);
  MPI_Win_fence(0, *window);
  MPI_Win_lock_all(0, *window);
  MPI_Win_unlock_all(*window);
  MPI_Win_fence(0, *window);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Win windows[1 + COPIES];
  /* The first makes the connections. */
  make_and_use(&windows[0]);
  const long before = heap_bytes();
  for (int copy = 1; copy <= COPIES; ++copy) {
    make_and_use(&windows[copy]);
  }
  if (rank_in(MPI_COMM_WORLD) == size_of(MPI_COMM_WORLD) - 1) {
    printf("bytes %ld\n", (heap_bytes() - before) / COPIES);
  }
  for (int copy = 0; copy <= COPIES; ++copy) {
    MPI_Win_free(&windows[copy]);
  }
  MPI_Finalize();
  return 0;
}
