/* Calls whose counts and bytes are known, for the tests of the profile. The first argument names a
 * pattern. Lines that the tests look for end in a comment with their name. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD

static int rank;
static int size;
static int next;
static int previous;
static char out[1 << 20];
static char in[1 << 20];

static void exchange(void) {
  MPI_Request requests[2];
  for (int turn = 0; turn < 10; ++turn) {
    MPI_Irecv(in, 5000, MPI_BYTE, MPI_ANY_SOURCE, 1, WORLD, requests);
    MPI_Send(out, 25, MPI_INT, next, 1, WORLD); /* send */
    MPI_Wait(requests, MPI_STATUS_IGNORE);
  }
  MPI_Send(out, 7, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  MPI_Isend(out, sizeof out, MPI_BYTE, previous, 2, WORLD, requests);
  MPI_Recv(in, sizeof in, MPI_BYTE, next, 2, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  MPI_Sendrecv(out, 3, MPI_BYTE, next, 3, in, 9, MPI_BYTE, previous, 3, WORLD, MPI_STATUS_IGNORE);

  MPI_Recv_init(in, 64, MPI_BYTE, previous, 4, WORLD, requests);
  MPI_Send_init(out, 16, MPI_BYTE, next, 4, WORLD, requests + 1);
  for (int turn = 0; turn < 3; ++turn) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Request_free(requests);
  MPI_Request_free(requests + 1);

  MPI_Message message;
  MPI_Issend(out, 0, MPI_BYTE, next, 5, WORLD, requests);
  MPI_Mprobe(previous, 5, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in, 99, MPI_BYTE, &message, MPI_STATUS_IGNORE);
  MPI_Wait(requests, MPI_STATUS_IGNORE);

  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  EXPECT(MPI_Bsend(out, 1000, MPI_BYTE, next, 6, WORLD) != MPI_SUCCESS);
}

static void collect(void) {
  MPI_Request request;
  MPI_Bcast(in, 11, MPI_INT, 0, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_DOUBLE, MPI_MAX, WORLD);
  MPI_Scatter(out, 5, MPI_BYTE, in, 5, MPI_BYTE, 0, WORLD);
  MPI_Gather(out, 6, MPI_BYTE, in, 6, MPI_BYTE, 0, WORLD);
  MPI_Alltoall(out, 7, MPI_BYTE, in, 7, MPI_BYTE, WORLD);
  MPI_Iallgather(out, 8, MPI_BYTE, in, 8, MPI_BYTE, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Bcast_init(in, 9, MPI_BYTE, 0, WORLD, MPI_INFO_NULL, &request);
  for (int turn = 0; turn < 2; ++turn) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
}

static void reach(void) {
  MPI_Comm backwards;
  MPI_Comm_split(WORLD, 0, -rank, &backwards);
  char* memory = NULL;
  MPI_Win window;
  MPI_Win_allocate(1000, 1, MPI_INFO_NULL, backwards, &memory, &window);
  MPI_Win_fence(0, window);
  MPI_Put(out, 75, MPI_INT, size - 1 - next, 0, 75, MPI_INT, window);
  MPI_Get(in, 40, MPI_BYTE, 0, 500, 40, MPI_BYTE, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  MPI_File file;
  MPI_File_open(backwards, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, (MPI_Offset)rank * 50, out, 50, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Comm_free(&backwards);
}

static void* trade(void* tag) {
  for (int turn = 0; turn < 500; ++turn) {
    long value = 0;
    MPI_Sendrecv_replace(&value, 1, MPI_LONG, next, *(int*)tag, previous, *(int*)tag, WORLD,
                         MPI_STATUS_IGNORE);
  }
  return NULL;
}

static void trade_in_threads(void) {
  for (int round = 0; round < 2; ++round) {
    pthread_t threads[3];
    int tags[3] = {0, 1, 2};
    for (int index = 0; index < 3; ++index) {
      pthread_create(threads + index, NULL, trade, tags + index);
    }
    for (int index = 0; index < 3; ++index) {
      pthread_join(threads[index], NULL);
    }
  }
}

static jmp_buf escape;

static void jump_out(MPI_Comm* communicator, int* code, ...) {
  (void)communicator, (void)code;
  longjmp(escape, 1);
}

static int meet_on_deletion(MPI_Comm communicator, int key, void* value, void* state) {
  (void)communicator, (void)key, (void)value, (void)state;
  usleep(rank == 0 ? 200000 : 0);
  return MPI_Barrier(WORLD);
}

/* Calls within calls, calls that never return, and a fork's. */
static void nest(void) {
  MPI_Comm copy;
  int key = 0;
  MPI_Comm_dup(WORLD, &copy);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, meet_on_deletion, &key, NULL);
  MPI_Comm_set_attr(copy, key, NULL);
  MPI_Comm_free(&copy);

  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(jump_out, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  for (volatile int turn = 0; turn < 20; turn = turn + 1) {
    if (setjmp(escape) == 0) {
      MPI_Ssend(out, 1, MPI_BYTE, size, 0, WORLD);
    }
  }

  void* memory = NULL;
  MPI_Alloc_mem(100, MPI_INFO_NULL, &memory);
  if (fork() == 0) {
    MPI_Free_mem(memory);
    _exit(0);
  }
  wait(NULL);
}

/* Prints by how many KiB a long run, with ever new communicators, has grown since its start. */
static void last(int turns) {
  struct rusage early = {0};
  for (int turn = 0; turn < turns; ++turn) {
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Irecv(in, 8, MPI_BYTE, 0, 0, copy, &request);
    MPI_Send(out, 8, MPI_BYTE, 0, 0, copy);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
    if (turn == turns / 8) {
      getrusage(RUSAGE_SELF, &early);
    }
  }
  struct rusage late;
  getrusage(RUSAGE_SELF, &late);
  printf("%ld\n", late.ru_maxrss - early.ru_maxrss);
}

/* Rank 0 ends in the way that is named, while the others wait for it. */
static void stop(const char* how) {
  MPI_Bcast(in, 11, MPI_INT, 0, WORLD);
  MPI_Barrier(WORLD);
  if (rank == 0) {
    usleep(300000);
    if (strcmp(how, "abort") == 0) {
      MPI_Abort(WORLD, 7);
    } else if (strcmp(how, "kill") == 0) {
      raise(SIGKILL);
    } else if (strcmp(how, "sleep") == 0) {
      pause();
    }
  }
  MPI_Recv(in, 1, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE); /* stuck */
}

int main(int argc, char** argv) {
  const char* pattern = argv[1];
  const int threads = strcmp(pattern, "threads") == 0;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  rank = rank_in(WORLD);
  size = size_of(WORLD);
  next = (rank + 1) % size;
  previous = (rank + size - 1) % size;
  if (threads) {
    trade_in_threads();
  } else if (strcmp(pattern, "everything") == 0) {
    collect();
    reach();
    exchange();
  } else if (strcmp(pattern, "nest") == 0) {
    nest();
  } else if (strcmp(pattern, "last") == 0) {
    last(atoi(argv[2]));
  } else {
    stop(pattern);
  }
  return MPI_Finalize();
}
