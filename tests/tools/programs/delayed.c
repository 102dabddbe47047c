/* Steps in which every rank sleeps for a moment, and one of them longer. Usage: delayed PATTERN
 * LATE_RANK MILLISECONDS, where rank -1 is all of them. The tests find a call's line by the comment
 * at its end. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { steps = 4 };

static int rank;
static int size;
static int late_rank;
static int delay;
static int in;
static int out;

static void work(void) {
  usleep(1000 * (5 + (rank == late_rank || late_rank < 0 ? delay : 0)));
}

static void allreduce(void) {
  MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  work();
  MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD); /* allreduce */
  MPI_Barrier(MPI_COMM_WORLD);
}

static void reduce_and_broadcast(void) {
  work();
  MPI_Reduce(&out, &in, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD); /* reduce */
  MPI_Bcast(&in, 1, MPI_INT, 0, MPI_COMM_WORLD);                 /* broadcast */
}

static void rows_and_columns(void) {
  static MPI_Comm row = MPI_COMM_NULL;
  static MPI_Comm column;
  if (row == MPI_COMM_NULL) {
    MPI_Comm_split(MPI_COMM_WORLD, rank / 3, rank, &row);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 3, rank, &column);
  }
  work();
  MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, row);    /* row */
  MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, column); /* column */
}

static void ring(void) {
  const int left = (rank + size - 1) % size;
  if (rank != 0) {
    MPI_Recv(&in, 1, MPI_INT, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* token */
  }
  work();
  MPI_Send(&out, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD); /* pass */
  if (rank == 0) {
    MPI_Recv(&in, 1, MPI_INT, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

static void start_halo(MPI_Request requests[4]) {
  static int edges[2];
  work();
  for (int side = 0; side < 2; ++side) {
    const int peer = (rank + size + 2 * side - 1) % size;
    MPI_Irecv(&edges[side], 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[side]); /* post */
    MPI_Isend(&out, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[2 + side]);
  }
}

static void halo(void) {
  MPI_Request requests[4];
  start_halo(requests);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE); /* halo */
}

static void polled(void) {
  MPI_Request request;
  const int left = (rank + size - 1) % size;
  MPI_Irecv(&in, 1, MPI_INT, left, 0, MPI_COMM_WORLD, &request);
  work();
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* first test */
  MPI_Send(&out, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
  for (; !done; usleep(200)) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* poll */
  }
}

static void master_and_workers(void) {
  if (rank == 0) {
    work();
    for (int worker = 1; worker < size; ++worker) {
      MPI_Send(&out, 1, MPI_INT, worker, 0, MPI_COMM_WORLD); /* hand out */
    }
    for (int worker = 1; worker < size; ++worker) {
      MPI_Recv(&in, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  } else {
    MPI_Recv(&in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* task */
    work();
    MPI_Send(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD); /* hand in */
  }
}

static void fence(void) {
  static MPI_Win window = MPI_WIN_NULL;
  static int step;
  if (window == MPI_WIN_NULL) {
    MPI_Win_create(&in, sizeof in, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
  }
  work();
  MPI_Put(&out, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, window); /* put */
  MPI_Win_fence(0, window);                                            /* fence */
  if (++step == steps) {
    MPI_Win_free(&window);
  }
}

static void lock(void) {
  MPI_Win window;
  MPI_Win_create(&in, sizeof in, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  if (rank == late_rank) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == late_rank) {
    work();
  } else {
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window); /* lock */
  }
  MPI_Win_unlock(0, window); /* unlock */
  MPI_Win_free(&window);
}

static void in_turn(void) {
  for (late_rank = 0; late_rank < size; ++late_rank) {
    work();
    MPI_Barrier(MPI_COMM_WORLD); /* in turn */
  }
}

static void abort_late(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  work();
  if (rank == late_rank) {
    MPI_Abort(MPI_COMM_WORLD, 3);
  }
  MPI_Barrier(MPI_COMM_WORLD); /* stranded */
}

int main(int count, char** words) {
  static const struct {
    const char* name;
    void (*step)(void);
  } patterns[] = {{"allreduce", allreduce},
                  {"reduce", reduce_and_broadcast},
                  {"grid", rows_and_columns},
                  {"ring", ring},
                  {"halo", halo},
                  {"polled", polled},
                  {"master", master_and_workers},
                  {"fence", fence},
                  {"lock", lock},
                  {"in_turn", in_turn},
                  {"abort", abort_late}};
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  late_rank = atoi(words[2]);
  delay = atoi(words[3]);
  for (size_t index = 0; index < sizeof patterns / sizeof *patterns; ++index) {
    for (int step = 0; step < steps && strcmp(words[1], patterns[index].name) == 0; ++step) {
      patterns[index].step();
    }
  }
  return MPI_Finalize();
}
