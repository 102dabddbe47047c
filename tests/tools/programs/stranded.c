/* stranded barrier: all ranks but rank 2 call a barrier, and print its result once every one of
 * them has returned. The job then ends with status 3.
 * stranded all: every rank calls the barrier.
 * stranded start: every rank starts an epoch at the next one, which never posts.
 * stranded freed: every rank waits for a message on a communicator that it has freed.
 * stranded KIND: every rank waits on the next with a request of that kind; see `wait_on_next`. */
#include <string.h>

#include "expect.h"

enum { absent = 2, long_enough_for_shared_memory = 100 };

static void report_barrier(int rank, int ranks) {
  for (int sum = 0, call = 0; call < long_enough_for_shared_memory; ++call) {
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (rank != absent) {
    const int code = MPI_Barrier(MPI_COMM_WORLD);
    int error_class = -1;
    MPI_Error_class(code, &error_class);
    EXPECT(error_class == MPI_SUCCESS || error_class == MPI_ERR_PROC_ABORTED);
    print_error(code);
  }
  if (rank == 0) {
    for (int other = 1; other < ranks; ++other) {
      if (other != absent) {
        EXPECT(MPI_Recv(NULL, 0, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) == 0);
      }
    }
    MPI_Abort(MPI_COMM_WORLD, 3);
  }
  if (rank != absent) {
    EXPECT(MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD) == MPI_SUCCESS);
  }
  MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void start_at(int target) {
  MPI_Win window;
  MPI_Group all;
  MPI_Group one;
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  MPI_Group_incl(all, 1, &target, &one);
  MPI_Win_start(one, 0, window);
}

/* The communicator's ranks are those of the world, backwards. */
static void receive_on_freed(int rank, int ranks, int source) {
  MPI_Comm backwards;
  MPI_Request request;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
  MPI_Comm_set_name(backwards, "backwards");
  MPI_Irecv(NULL, 0, MPI_INT, ranks - 1 - source, 5, backwards, &request);
  MPI_Comm_free(&backwards);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void wait_on_next(const char* kind, int next) {
  static char data[1 << 20];
  MPI_Request requests[4] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL,
                             MPI_REQUEST_NULL};
  int index = 0;
  if (strcmp(kind, "psend") == 0 || strcmp(kind, "unready") == 0) {
    MPI_Psend_init(data, 4, sizeof data / 4, MPI_BYTE, next, 5, MPI_COMM_WORLD, MPI_INFO_NULL,
                   requests);
    MPI_Start(requests);
    MPI_Pready_range(0, strcmp(kind, "psend") == 0 ? 3 : 0, requests[0]);
  } else if (strcmp(kind, "precv") == 0) {
    MPI_Precv_init(data, 4, 1, MPI_BYTE, next, 5, MPI_COMM_WORLD, MPI_INFO_NULL, requests);
    MPI_Start(requests);
  } else if (strcmp(kind, "exchange") == 0) {
    MPI_Isendrecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, data, 1, MPI_BYTE, next, 5, MPI_COMM_WORLD,
                  requests);
  } else if (strcmp(kind, "flush") == 0) {
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(data, sizeof data, MPI_BYTE, next, 5, MPI_COMM_WORLD);
    MPI_Buffer_iflush(requests);
  } else if (strcmp(kind, "generalized") == 0) {
    MPI_Grequest_start(NULL, NULL, NULL, NULL, requests);
  } else {
    const int last = strcmp(kind, "any_of_one") == 0 ? next : rank_in(MPI_COMM_WORLD);
    for (index = 1; index < 4; ++index) {
      MPI_Irecv(NULL, 0, MPI_BYTE, index < 3 ? next : last, 5, MPI_COMM_WORLD, &requests[index]);
    }
    MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE);
  }
  MPI_Wait(requests, MPI_STATUS_IGNORE);
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  const int rank = rank_in(MPI_COMM_WORLD);
  const int ranks = size_of(MPI_COMM_WORLD);
  if (strcmp(words[1], "barrier") == 0) {
    report_barrier(rank, ranks);
  } else if (strcmp(words[1], "start") == 0) {
    start_at((rank + 1) % ranks);
  } else if (strcmp(words[1], "freed") == 0) {
    receive_on_freed(rank, ranks, (rank + 1) % ranks);
  } else if (strcmp(words[1], "all") == 0) {
    MPI_Barrier(MPI_COMM_WORLD);
  } else {
    wait_on_next(words[1], (rank + 1) % ranks);
  }
  return MPI_Finalize();
}
