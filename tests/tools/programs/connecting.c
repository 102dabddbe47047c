/* connecting SCENE: first contacts that take a while. See transports/slow_btl.c for SLOW_BTL. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "expect.h"

enum { messages = 300, longest = 100000, most_ranks = 16, threads = 4 };

static int rank;
static int ranks;

static int length_of(int message) {
  return message % 50 == 7 ? longest : message % 9 + 1;
}

/* Every rank starts sends to every other, none of which can end before it lets connections be made.
 * Rank 0 goes on holding its own back until frames of all the others have reached it. */
static void queue(void) {
  static int values[messages + longest];
  static int received[longest];
  static MPI_Request requests[most_ranks * messages];
  int count = 0;
  for (int index = 0; index < messages + longest; ++index) {
    values[index] = index;
  }
  for (int message = 0; message < messages; ++message) {
    for (int step = 1; step < ranks; ++step) {
      MPI_Isend(&values[message], length_of(message), MPI_INT, (rank + step) % ranks, 0,
                MPI_COMM_WORLD, &requests[count++]);
    }
  }
  int index = 0;
  int any_done = 0;
  MPI_Testany(count, requests, &index, &any_done, MPI_STATUS_IGNORE);
  EXPECT(!any_done);
  for (int source = 1; rank == 0 && source < ranks; ++source) {
    MPI_Probe(source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  setenv("SLOW_BTL", "0", 1);
  for (int message = 0; message < messages; ++message) {
    for (int step = 1; step < ranks; ++step) {
      MPI_Recv(received, length_of(message), MPI_INT, (rank + step) % ranks, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
      EXPECT(memcmp(received, &values[message], length_of(message) * sizeof(int)) == 0);
    }
  }
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

static void* exchange_with_all(void* tag) {
  for (int step = 1; step < ranks; ++step) {
    const int source = (rank + ranks - step) % ranks;
    int value = -1;
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + step) % ranks, *(int*)tag, &value, 1, MPI_INT, source,
                 *(int*)tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT(value == source);
  }
  return NULL;
}

static void in_threads(void) {
  pthread_t all[threads];
  int tags[threads];
  for (int each = 0; each < threads; ++each) {
    tags[each] = each;
    pthread_create(&all[each], NULL, exchange_with_all, &tags[each]);
  }
  for (int each = 0; each < threads; ++each) {
    pthread_join(all[each], NULL);
  }
}

/* Prints how often rank 0 slept in its first send. */
static void wait_to_send(int receiver_is_late) {
  int value = 5;
  if (rank == 1) {
    sleep(receiver_is_late);
    MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return;
  }
  struct rusage before;
  struct rusage after;
  getrusage(RUSAGE_THREAD, &before);
  MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
  getrusage(RUSAGE_THREAD, &after);
  printf("%ld\n", after.ru_nvcsw - before.ru_nvcsw);
}

/* Among a dozen ranks, making a window leaves some unconnected to rank 0. */
static void put_to_stranger(void) {
  int cells[messages] = {0};
  int values[messages];
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  MPI_Barrier(MPI_COMM_WORLD);
  setenv("SLOW_BTL", "30", 1);
  setenv("SLOW_BTL_TELL", "all", 1);
  static MPI_Request requests[most_ranks * messages];
  int count = 0;
  for (int index = 0; rank == 0 && index < messages; ++index) {
    values[index] = index + 1;
    for (int target = 1; target < ranks; ++target) {
      MPI_Rput(&values[index], 1, MPI_INT, target, index, 1, MPI_INT, window, &requests[count++]);
    }
  }
  unsetenv("SLOW_BTL_TELL");
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  for (int index = 0; rank != 0 && index < messages; ++index) {
    EXPECT(cells[index] == index + 1);
  }
}

/* Messages take shm, so the btl with atomics is first connected for this window. The first update
 * is of the rank's own cell, to which the connection is still pending. */
static void count_by_atomics(void) {
  long cell = 0;
  long before = -1;
  const long one = 1;
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "mpi_accumulate_granularity", "8");
  MPI_Win_create(&cell, sizeof cell, sizeof cell, hints, MPI_COMM_WORLD, &window);
  MPI_Info_free(&hints);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  setenv("SLOW_BTL", "0", 1);
  for (int step = 0; step < ranks; ++step) {
    MPI_Fetch_and_op(&one, &before, MPI_LONG, (rank + step) % ranks, 0, MPI_SUM, window);
    MPI_Win_flush_all(window);
    EXPECT(before >= 0 && before < ranks);
  }
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  EXPECT(cell == ranks);
}

/* The send is still queued when MPI_Finalize begins. */
static void finalize_first(void) {
  static int value = 5;
  if (rank == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
  } else if (rank == 1) {
    value = 0;
    MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT(value == 5);
  }
}

/* Making a partitioned send posts a frame that nothing waits for. Its sender is a child
 * whom neither the spawn nor the disconnect connects to the parent, whichever job comes first. */
static void disconnect_early(char* program) {
  char* words[] = {"disconnect", NULL};
  MPI_Comm family = MPI_COMM_NULL;
  MPI_Comm_get_parent(&family);
  if (family == MPI_COMM_NULL) {
    MPI_Comm_spawn(program, words, 4, MPI_INFO_NULL, 0, MPI_COMM_SELF, &family,
                   MPI_ERRCODES_IGNORE);
  } else {
    int tag = 0;
    exchange_with_all(&tag);
  }
  if (rank == 2) {
    MPI_Request request = MPI_REQUEST_NULL;
    setenv("SLOW_BTL", "never", 1);
    MPI_Psend_init(&rank, 1, 1, MPI_INT, 0, 0, family, MPI_INFO_NULL, &request);
    MPI_Request_free(&request);
  }
  MPI_Comm_disconnect(&family);
}

/* Prints the error of a send that was queued, and of a later one. */
static void fail_to_connect(void) {
  if (rank == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    EXPECT(MPI_Isend(&rank, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request) == MPI_SUCCESS);
    setenv("SLOW_BTL", "fail", 1);
    print_error(MPI_Wait(&request, MPI_STATUS_IGNORE));
    print_error(MPI_Send(&rank, 1, MPI_INT, 1, 0, MPI_COMM_WORLD));
    MPI_Abort(MPI_COMM_WORLD, 7);
  }
  pause();
}

int main(int argc, char** argv) {
  const char* scene = argv[1];
  int level = 0;
  MPI_Init_thread(&argc, &argv,
                  strcmp(scene, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  rank = rank_in(MPI_COMM_WORLD);
  ranks = size_of(MPI_COMM_WORLD);
  EXPECT(ranks <= most_ranks);
  if (strcmp(scene, "queue") == 0) {
    queue();
  } else if (strcmp(scene, "threads") == 0) {
    in_threads();
  } else if (strcmp(scene, "send") == 0 || strcmp(scene, "send_to_busy") == 0) {
    wait_to_send(strcmp(scene, "send_to_busy") == 0);
  } else if (strcmp(scene, "put") == 0) {
    put_to_stranger();
  } else if (strcmp(scene, "atomics") == 0) {
    count_by_atomics();
  } else if (strcmp(scene, "finalize") == 0) {
    finalize_first();
  } else if (strcmp(scene, "disconnect") == 0) {
    disconnect_early(argv[0]);
  } else {
    EXPECT(strcmp(scene, "fail") == 0);
    fail_to_connect();
  }
  return MPI_Finalize();
}
