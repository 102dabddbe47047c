/* closing SCENE: three ranks close what they have made, with something left open on it, after rank
 * 1 has died. Each survivor prints the scene's name at its end. */
#include <stdatomic.h>

#include "survival.h"

enum { untouched = -1, answer = 42 };

static MPI_Session session;
static MPI_Comm all;
static int rank;
static int inbox = untouched;

/* The receive is freed before the death, or after it. */
static void free_a_wildcard_receive(int is_late) {
  if (rank == 0 && is_late) {
    MPI_Send(NULL, 0, MPI_INT, 1, 1, all);
    await_failures(all, 1);
  }
  if (rank == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&inbox, 1, MPI_INT, MPI_ANY_SOURCE, 0, all, &request);
    MPI_Request_free(&request);
  }
  if (rank == 0 && !is_late) {
    MPI_Send(NULL, 0, MPI_INT, 1, 1, all);
  }
  if (rank == 1) {
    MPI_Recv(NULL, 0, MPI_INT, 0, 1, all, MPI_STATUS_IGNORE);
    die();
  }
}

static void disconnect(void) {
  EXPECT(MPI_Comm_disconnect(&all) == MPI_SUCCESS && all == MPI_COMM_NULL);
}

/* The program has said that a living rank will send, so the receive is waited for. */
static void acknowledged(void) {
  free_a_wildcard_receive(0);
  if (rank == 0) {
    await_failures(all, 1);
    MPIX_Comm_failure_ack(all);
    MPI_Send(NULL, 0, MPI_INT, 2, 1, all);
  } else {
    MPI_Recv(NULL, 0, MPI_INT, 0, 1, all, MPI_STATUS_IGNORE);
    usleep(20000);
    EXPECT(MPI_Ssend(&(int){answer}, 1, MPI_INT, 0, 0, all) == MPI_SUCCESS);
  }
  disconnect();
  EXPECT(rank != 0 || inbox == answer);
}

static void await_stage(const atomic_int* stage, int wanted) {
  while (atomic_load(stage) != wanted) {
    usleep(200);
  }
}

/* Rank 0 is outside MPI from before the death until it frees the window. */
static void open_epoch(void) {
  atomic_int* stage = NULL;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Aint size = 0;
  int unit = 0;
  MPI_Win_allocate_shared(sizeof *stage, 1, MPI_INFO_NULL, all, &stage, &window);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  atomic_store(stage, 0);
  MPI_Win_shared_query(window, 0, &size, &unit, &stage);
  MPI_Win_lock_all(0, window);
  MPI_Barrier(all);
  if (rank == 0) {
    atomic_store(stage, 1);
    await_stage(stage, 2);
  } else if (rank == 1) {
    await_stage(stage, 1);
    die();
  } else {
    await_failures(all, 1);
    atomic_store(stage, 2);
  }
  EXPECT(class_of(MPI_Win_free(&window)) == MPIX_ERR_PROC_FAILED && window == MPI_WIN_NULL);
}

int main(int argc, char** argv) {
  EXPECT(argc == 2);
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
  MPI_Comm_create_from_group(world, "closing", MPI_INFO_NULL, MPI_ERRORS_RETURN, &all);
  MPI_Group_free(&world);
  rank = rank_in(all);
  const char* scene = argv[1];
  if (strcmp(scene, "acknowledged") == 0) {
    acknowledged();
  } else if (strcmp(scene, "open_epoch") == 0) {
    open_epoch();
  } else {
    free_a_wildcard_receive(strstr(scene, "late") != NULL);
    if (strstr(scene, "disconnect") != NULL) {
      disconnect();
    }
  }
  EXPECT(MPI_Session_finalize(&session) == MPI_SUCCESS);
  puts(scene);
  return 0;
}
