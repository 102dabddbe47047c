/* rounds ENDING: a job whose traffic is known, and whose last rank comes late to each reduction.
 * After the rounds rank 0 prints "ready", and the last rank ends the job in the way that is named.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "expect.h"

enum { rounds = 10, message_bytes = 1000, delay_microseconds = 40000 };

static int rank;
static int last;

static void run_rounds(void) {
  static char out[message_bytes];
  static char in[message_bytes];
  for (int round = 0; round < rounds; ++round) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(in, message_bytes, MPI_BYTE, (rank + last) % (last + 1), 0, MPI_COMM_WORLD, &request);
    MPI_Send(out, message_bytes, MPI_BYTE, (rank + 1) % (last + 1), 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == last) {
      usleep(delay_microseconds);
    }
    MPI_Allreduce(MPI_IN_PLACE, &round, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD); /* The late call. */
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static void await_file(const char* name) {
  while (access(name, F_OK) != 0) {
    usleep(10000);
  }
}

static void receive_from(int source, MPI_Comm communicator) {
  MPI_Recv(NULL, 0, MPI_BYTE, source, 7, communicator, MPI_STATUS_IGNORE);
}

/* Any other ending keeps the others waiting until there is a file named "go". */
static void play_last_rank(const char* ending) {
  if (strcmp(ending, "abort") == 0) {
    MPI_Abort(MPI_COMM_WORLD, 7);
  } else if (strcmp(ending, "error") == 0) {
    MPI_Send(NULL, -1, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  } else if (strcmp(ending, "crash") == 0) {
    raise(SIGSEGV);
  } else if (strcmp(ending, "kill") == 0) {
    raise(SIGKILL);
  } else if (strcmp(ending, "exit") == 0) {
    exit(7);
  } else if (strcmp(ending, "deadlock") == 0) {
    receive_from(0, MPI_COMM_WORLD);
  }
  await_file("go");
  for (int other = 0; other < last; ++other) {
    MPI_Send(NULL, 0, MPI_BYTE, other, 7, MPI_COMM_WORLD);
  }
}

/* All ranks but the last two exit. Those start a session, in which they wait for each other. */
static void outstay_the_others(void) {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group two = MPI_GROUP_NULL;
  MPI_Comm pair = MPI_COMM_NULL;
  if (rank >= last - 1) {
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Group_incl(all, 2, (int[]){last - 1, last}, &two);
    MPI_Comm_create_from_group(two, "pair", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &pair);
    receive_from(1 - rank_in(pair), pair);
  }
}

int main(int count, char** words) {
  const char* ending = words[count - 1];
  MPI_Init(NULL, NULL);
  EXPECT(wait(NULL) == -1);
  rank = rank_in(MPI_COMM_WORLD);
  last = size_of(MPI_COMM_WORLD) - 1;
  run_rounds();
  if (rank == 0) {
    printf("ready\n");
    fflush(stdout);
  }
  if (strcmp(ending, "spawn") == 0) {
    MPI_Comm children = MPI_COMM_NULL;
    MPI_Comm_spawn(words[0], (char*[]){"finalize", NULL}, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                   &children, MPI_ERRCODES_IGNORE);
  } else if (strcmp(ending, "finalize") != 0 && strcmp(ending, "outstay") != 0) {
    rank == last ? play_last_rank(ending) : receive_from(last, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Finalize();
  if (strcmp(ending, "outstay") == 0) {
    outstay_the_others();
  }
  return 0;
}
