/* window_revocation FLAVOR OSC: nobody dies, but one rank revokes the parent of a window, instead
 * of making the window, or from another thread meanwhile, or as soon as it has it. */
#include <pthread.h>

#include "windows.h"

enum { INSTEAD, MEANWHILE, AFTERWARDS, ROUNDS = 30 };

static MPI_Comm parent;

static void* revoke_soon(void* microseconds) {
  usleep(*(long*)microseconds);
  EXPECT(MPIX_Comm_revoke(parent) == MPI_SUCCESS);
  return NULL;
}

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  const int rank = rank_in(MPI_COMM_WORLD);
  const int ranks = size_of(MPI_COMM_WORLD);
  uint64_t random = rank;
  for (int round = 0; round < ROUNDS; ++round) {
    const int when = round % 3;
    const int revokes = rank == round / 3 % ranks;
    long delay = draw(&random, 500);
    pthread_t thread = 0;
    Window window = {.handle = MPI_WIN_NULL};
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    if (revokes && when == MEANWHILE) {
      EXPECT(pthread_create(&thread, NULL, revoke_soon, &delay) == 0);
    }
    if (!revokes || when != INSTEAD) {
      const int code = create_window(parent, argv[1], argv[2], &window);
      EXPECT(code == MPI_SUCCESS || class_of(code) == MPIX_ERR_REVOKED);
    }
    if (revokes) {
      EXPECT((when == MEANWHILE ? pthread_join(thread, NULL) : MPIX_Comm_revoke(parent)) == 0);
    }

    int made = window.handle != MPI_WIN_NULL;
    MPI_Allreduce(MPI_IN_PLACE, &made, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    EXPECT(made == 0 ? when != AFTERWARDS : made == ranks && when != INSTEAD);
    if (made != 0) {
      exchange_bases(MPI_COMM_WORLD, argv[1], &window);
      EXPECT(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.handle) == MPI_SUCCESS);
      EXPECT(count_alone(&window, 0, rank) == MPI_SUCCESS);
      EXPECT(MPI_Win_unlock(0, window.handle) == MPI_SUCCESS);
      EXPECT(MPI_Win_fence(0, window.handle) == MPI_SUCCESS);
      EXPECT(rank != 0 || window.own->count == ranks);
    }
    EXPECT(free_window(&window) == MPI_SUCCESS);
    free(window.given);
    MPI_Comm_free(&parent);
  }
  EXPECT(MPI_Finalize() == MPI_SUCCESS);
  if (rank == 0) {
    printf("%d survive\n", ranks);
  }
  return 0;
}
