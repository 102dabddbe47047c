/* Checks messages, collectives and one-sided calls between all ranks, then prints how many ranks
 * and nodes took part. With "die", the last rank is killed while rank 0 waits for its message. */
#include <mpi.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) check((condition), #condition, __LINE__)

enum { long_count = 100000, flood_length = 120, rounds = 20 };
static int rank;
static int ranks;
static int left;
static int right;
static int outgoing[2 * long_count];
static int incoming[2 * long_count];

static void check(int holds, const char* text, int line) {
  if (!holds) {
    fprintf(stderr, "rank %d, line %d: %s is false\n", rank, line, text);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

static int value_of(int owner, int index) {
  return owner * 1000003 + index;
}

/* Whether `count` values, `stride` apart, are those of `owner` from `first` on. */
static int holds_values(const int* values, int count, int stride, int owner, int first) {
  for (int index = 0; index < count; ++index) {
    if (values[index * stride] != value_of(owner, first + index)) {
      return 0;
    }
  }
  return 1;
}

/* Messages of every protocol share one tag, so only their order tells them apart. */
static void flood(void) {
  static const int counts[] = {0, 1, 15000, 2, 300, 2500, 1, 4096, 16128, 16129, 3, long_count};
  enum { kinds = sizeof counts / sizeof counts[0] };
  MPI_Request requests[flood_length];
  for (int index = 0; index < flood_length; ++index) {
    MPI_Isend(outgoing + index, counts[index % kinds], MPI_INT, right, 0, MPI_COMM_WORLD,
              &requests[index]);
  }
  for (int index = 0; index < flood_length; ++index) {
    MPI_Status status;
    int count = -1;
    MPI_Recv(incoming, long_count, MPI_INT, left, 0, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(count == counts[index % kinds]);
    CHECK(holds_values(incoming, count, 1, left, index));
  }
  MPI_Waitall(flood_length, requests, MPI_STATUSES_IGNORE);
}

/* Long messages whose receiver cannot take the sender's buffer whole. */
static void awkward_receives(void) {
  MPI_Datatype every_other;
  MPI_Type_vector(long_count, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);
  MPI_Sendrecv(outgoing, long_count, MPI_INT, right, 1, incoming, 1, every_other, left, 1,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  CHECK(holds_values(incoming, long_count, 2, left, 0));
  MPI_Type_free(&every_other);

  int error_class = MPI_SUCCESS;
  incoming[long_count - 1] = -1;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Error_class(MPI_Sendrecv(outgoing, long_count, MPI_INT, right, 2, incoming, long_count - 1,
                               MPI_INT, left, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                  &error_class);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  CHECK(error_class == MPI_ERR_TRUNCATE);
  CHECK(incoming[long_count - 1] == -1);
}

static void collectives(void) {
  /* The others fall asleep meanwhile. */
  if (rank == ranks - 1) {
    usleep(30000);
    memcpy(incoming, outgoing, sizeof incoming);
  }
  MPI_Bcast(incoming, long_count, MPI_INT, ranks - 1, MPI_COMM_WORLD);
  CHECK(holds_values(incoming, long_count, 1, ranks - 1, 0));

  MPI_Allreduce(outgoing, incoming, long_count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  for (int index = 0; index < long_count; ++index) {
    CHECK(incoming[index] == value_of(ranks * (ranks - 1) / 2, ranks * index));
  }
  MPI_Alltoall(outgoing, 100, MPI_INT, incoming, 100, MPI_INT, MPI_COMM_WORLD);
  for (int source = 0; source < ranks; ++source) {
    CHECK(holds_values(incoming + 100 * source, 100, 1, source, 100 * rank));
  }
}

static void puts_and_gets(void) {
  MPI_Win window;
  int* const exposed = calloc(long_count, sizeof(int));
  MPI_Win_create(exposed, long_count * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD,
                 &window);
  MPI_Win_fence(0, window);
  MPI_Put(outgoing, 1, MPI_INT, right, 0, 1, MPI_INT, window);
  MPI_Put(outgoing + 1, long_count - 1, MPI_INT, right, 1, long_count - 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  CHECK(holds_values(exposed, long_count, 1, left, 0));
  MPI_Get(incoming, long_count, MPI_INT, right, 0, long_count, MPI_INT, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  CHECK(holds_values(incoming, long_count, 1, rank, 0));
  MPI_Win_free(&window);
  free(exposed);
}

/* Every rank draws tickets from rank 0's counter, and one of them wins its flag. */
static void atomics(MPI_Info hints) {
  MPI_Win window;
  int64_t words[2] = {0, 0};
  MPI_Win_create(words, sizeof words, sizeof words[0], hints, MPI_COMM_WORLD, &window);
  const int64_t zero = 0;
  const int64_t one = 1;
  const int64_t claim = rank + 1;
  int64_t old = -1;
  int64_t sums[2] = {0, 0};
  MPI_Win_lock_all(0, window);
  for (int round = 0; round < rounds; ++round) {
    MPI_Fetch_and_op(&one, &old, MPI_INT64_T, 0, 0, MPI_SUM, window);
    MPI_Win_flush(0, window);
    sums[0] += old;
  }
  MPI_Compare_and_swap(&claim, &zero, &old, MPI_INT64_T, 0, 1, window);
  MPI_Win_unlock_all(window);
  const int won = old == 0;
  sums[1] = won;
  MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  CHECK(sums[0] == ranks * rounds * (ranks * rounds - 1) / 2);
  CHECK(sums[1] == 1);

  if (won) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Fetch_and_op(&zero, &old, MPI_INT64_T, 0, 1, MPI_REPLACE, window);
    MPI_Win_unlock(0, window);
    CHECK(old == claim);
  }
  MPI_Win_free(&window);
}

static int count_nodes(void) {
  MPI_Comm node;
  int place = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &place);
  MPI_Comm_free(&node);
  int nodes = place == 0;
  MPI_Allreduce(MPI_IN_PLACE, &nodes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return nodes;
}

/* Rank 0 has only ever received from the rank that dies. */
static void die(void) {
  if (rank == ranks - 1) {
    MPI_Send(outgoing, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    usleep(300000);
    raise(SIGKILL);
  }
  for (;;) {
    MPI_Recv(incoming, 1, MPI_INT, ranks - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  left = (rank + ranks - 1) % ranks;
  right = (rank + 1) % ranks;
  for (int index = 0; index < 2 * long_count; ++index) {
    outgoing[index] = value_of(rank, index);
  }
  if (count > 1 && strcmp(words[1], "die") == 0) {
    die();
  }

  flood();
  awkward_receives();
  collectives();
  puts_and_gets();
  atomics(MPI_INFO_NULL);
  const int nodes = count_nodes();

  int* application = NULL;
  int known = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &application, &known);
  if (rank == ranks - 1) {
    printf("ranks %d, nodes %d, programs %d\n", ranks, nodes, known ? *application + 1 : 1);
  }
  MPI_Finalize();
  return 0;
}
