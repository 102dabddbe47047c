/* Windows of each flavor, and a fork while one is open. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "parts.h"

/* Each rank has `count` ints at `memory`, and its right neighbour's are at `there`. */
static void use_window(MPI_Win window, int* memory, int count, MPI_Aint there) {
  int* out = filled(count, rank);
  int* in = fresh(count);
  MPI_Win_fence(0, window);
  MPI_Put(in, count, MPI_INT, right, there, count, MPI_INT, window);
  MPI_Win_fence(0, window);
  memcpy(memory, in, count * sizeof(int));
  MPI_Win_fence(0, window);
  MPI_Put(out, count, MPI_INT, right, there, count, MPI_INT, window);
  MPI_Win_fence(0, window);
  expect_values(memory, count, 1, left);
  MPI_Get(in, count + 100, MPI_INT, right, there, count, MPI_INT, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  expect_and_free(in, count, 1, rank);

  MPI_Request request;
  MPI_Win_lock_all(0, window);
  MPI_Get_accumulate(out, count, MPI_INT, in = fresh(count), count, MPI_INT, right, there, count,
                     MPI_INT, MPI_MAX, window);
  MPI_Win_flush(right, window);
  expect_and_free(in, count, 1, rank);
  MPI_Rget(in = fresh(count), count, MPI_INT, right, there, count, MPI_INT, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  expect_and_free(in, count, 1, rank);
  /* A flush completes an operation whose request is still there. */
  MPI_Rget(in = fresh(count), count, MPI_INT, right, there, count, MPI_INT, window, &request);
  MPI_Win_flush_all(window);
  expect_and_free(in, count, 1, rank);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Compare_and_swap(out, &rank, in = fresh(1), MPI_INT, right, there, window);
  MPI_Win_unlock_all(window);
  expect_and_free(in, 1, 1, rank);
  free(out);
  MPI_Barrier(WORLD);
}

void windows(void) {
  MPI_Comm node;
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  for (int count = 1; count <= 40000; count *= 200) {
    const MPI_Aint size = count * sizeof(int);
    MPI_Win window;
    int* memory = fresh(count);
    MPI_Win_create(memory, size, 1, MPI_INFO_NULL, WORLD, &window);
    use_window(window, memory, count, 0);
    MPI_Win_free(&window);

    MPI_Aint here = 0;
    MPI_Aint there = 0;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_attach(window, memory, size);
    MPI_Get_address(memory, &here);
    MPI_Sendrecv(&here, 1, MPI_AINT, left, 0, &there, 1, MPI_AINT, right, 0, WORLD,
                 MPI_STATUS_IGNORE);
    use_window(window, memory, count, there);
    MPI_Win_free(&window);
    free(memory);

    MPI_Alloc_mem(size, MPI_INFO_NULL, &memory);
    MPI_Win_create(memory, size, 1, MPI_INFO_NULL, WORLD, &window);
    use_window(window, memory, count, 0);
    MPI_Win_free(&window);
    MPI_Free_mem(memory);

    MPI_Win_allocate(size, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    use_window(window, memory, count, 0);
    MPI_Win_free(&window);

    if (size_of(node) == ranks) {
      MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, WORLD, &memory, &window);
      use_window(window, memory, count, 0);
      MPI_Win_free(&window);
    }
  }
  MPI_Comm_free(&node);
}

void forking(void) {
  MPI_Win window;
  int* memory = NULL;
  MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, WORLD, &memory, &window);
  *memory = 5;
  const pid_t child = fork();
  if (child == 0) {
    execl("/bin/sh", "sh", "-c", *memory == 5 ? "exit 5" : "exit 1", NULL);
  }
  int status = 0;
  EXPECT(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 5);
  MPI_Win_free(&window);
}
