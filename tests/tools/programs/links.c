/* Traffic for tests of the network between ranks. The first argument names a scene:
 *   all             every pair exchanges a short message and a long one, both dialling at once
 *   chain           the same for ranks whose numbers differ by one, the lower dialling
 *   stream          rank 0 prints a line, and sends to rank 1 for ever
 *   stall SIDES S   that many of ranks 0 and 1 fill a socket; rank 0 prints a line and waits, while
 *                   rank 1 stays out of MPI for S seconds
 *   first S         rank 0 prints the share of a core that it used in its first send, while rank 1
 *                   stayed out of MPI for S seconds */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { long_count = 200000, piece_count = 4000, pieces = 100 };

static int rank = 0;
static int size = 0;
static int outgoing[piece_count * pieces];
static int incoming[piece_count * pieces];

static void check(int peer, int count) {
  for (int index = 0; index < count; ++index) {
    if (incoming[index] != index * size + peer) {
      fprintf(stderr, "rank %d: item %d from rank %d is wrong\n", rank, index, peer);
      MPI_Abort(MPI_COMM_WORLD, 3);
    }
  }
  memset(incoming, -1, count * sizeof(int));
}

static void exchange(int to, int from, int count) {
  MPI_Sendrecv(outgoing, count, MPI_INT, to, 0, incoming, count, MPI_INT, from, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  if (from != MPI_PROC_NULL) {
    check(from, count);
  }
}

static void all(void) {
  for (int step = 1; step < size; ++step) {
    exchange((rank + step) % size, (rank + size - step) % size, 1);
    exchange((rank + step) % size, (rank + size - step) % size, long_count);
  }
}

static void chain(void) {
  const int lower = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int higher = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
  exchange(higher, lower, 1);
  exchange(lower, higher, long_count);
  exchange(higher, lower, long_count);
}

static void announce(void) {
  if (rank == 0) {
    puts("ready");
    fflush(stdout);
  }
}

static void stream(void) {
  chain();
  announce();
  for (;;) {
    exchange(rank == 0 ? 1 : MPI_PROC_NULL, rank == 0 ? MPI_PROC_NULL : 0, piece_count);
    usleep(10000);
  }
}

static void stall(int sides, int seconds) {
  MPI_Request requests[pieces];
  const int sent = rank < sides ? pieces : 0;
  const int received = 1 - rank < sides ? pieces : 0;
  chain();
  if (rank == 0) {
    usleep(200000); /* Until rank 1 has left MPI. */
  }
  for (int index = 0; index < sent; ++index) {
    MPI_Isend(outgoing + index * piece_count, piece_count, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD,
              &requests[index]);
  }
  announce();
  const double start = MPI_Wtime();
  if (rank == 1) {
    sleep(seconds);
  }
  for (int index = 0; index < received; ++index) {
    MPI_Recv(incoming + index * piece_count, piece_count, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
  }
  MPI_Waitall(sent, requests, MPI_STATUSES_IGNORE);
  if (rank == 0 && sides > 0 && MPI_Wtime() - start < seconds / 2.0) {
    puts("the socket never filled");
  }
  check(1 - rank, received * piece_count);
  chain();
}

static void first(int seconds) {
  const double start = MPI_Wtime();
  const clock_t used = clock();
  if (rank == 1) {
    sleep(seconds);
  }
  chain();
  if (rank == 0) {
    printf("%f\n", (double)(clock() - used) / CLOCKS_PER_SEC / (MPI_Wtime() - start));
  }
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int index = 0; index < piece_count * pieces; ++index) {
    outgoing[index] = index * size + rank;
  }
  if (strcmp(words[1], "all") == 0) {
    all();
  } else if (strcmp(words[1], "chain") == 0) {
    chain();
  } else if (strcmp(words[1], "stream") == 0) {
    stream();
  } else if (strcmp(words[1], "stall") == 0) {
    stall(atoi(words[2]), atoi(words[3]));
  } else {
    first(atoi(words[2]));
  }
  MPI_Finalize();
  return 0;
}
