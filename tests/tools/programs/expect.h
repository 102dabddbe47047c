/* Checks for the test programs. A failure ends the job, and says where. */
#pragma once

#include <mpi.h>
#include <stdio.h>

#define EXPECT(condition) expect_at((condition), #condition, __LINE__)

static inline void expect_at(int holds, const char* condition, int line) {
  if (!holds) {
    fprintf(stderr, "line %d: expected %s\n", line, condition);
    MPI_Abort(MPI_COMM_WORLD, 99);
  }
}

static inline int rank_in(MPI_Comm communicator) {
  int rank = -1;
  MPI_Comm_rank(communicator, &rank);
  return rank;
}

static inline int size_of(MPI_Comm communicator) {
  int size = -1;
  MPI_Comm_size(communicator, &size);
  return size;
}

static inline void print_error(int code) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  puts(text);
  fflush(stdout);
}

/* Merges the two sides, and uses the result for a collective and for every flavor of window that
 * works across nodes. Returns its size. */
static inline int merge_and_use(MPI_Comm both, int high) {
  MPI_Comm merged = MPI_COMM_NULL;
  MPI_Intercomm_merge(both, high, &merged);
  const int size = size_of(merged);
  EXPECT(rank_in(merged) == rank_in(both) + (high ? size - size_of(both) : 0));
  for (int flavor = 0; flavor < 3; ++flavor) {
    int own = 0;
    int* cell = &own;
    MPI_Aint address = 0;
    MPI_Win window = MPI_WIN_NULL;
    if (flavor == 0) {
      MPI_Win_create(cell, sizeof own, 1, MPI_INFO_NULL, merged, &window);
    } else if (flavor == 1) {
      MPI_Win_allocate(sizeof own, 1, MPI_INFO_NULL, merged, &cell, &window);
      *cell = 0;
    } else {
      MPI_Win_create_dynamic(MPI_INFO_NULL, merged, &window);
      MPI_Win_attach(window, cell, sizeof own);
      MPI_Get_address(cell, &address);
      MPI_Bcast(&address, 1, MPI_AINT, 0, merged);
    }
    const int one = 1;
    MPI_Win_fence(0, window);
    MPI_Accumulate(&one, 1, MPI_INT, 0, address, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(0, window);
    EXPECT(rank_in(merged) > 0 || *cell == size);
    MPI_Win_free(&window);
  }
  MPI_Comm_free(&merged);
  return size;
}
