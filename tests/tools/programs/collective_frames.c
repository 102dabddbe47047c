/* Prints the network frames of the busiest rank in every collective and form, as lines such as
 * "dealt.gather.persistent 3". The first argument is the bytes in a block. With a second, only
 * the world takes part. */
#include <stdlib.h>

#include "frames.h"

enum Form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

static enum Form form;
static MPI_Comm communicator;
static int root;
static int count;
static int* out;
static int* in;
/* For the `v` calls. The sparse counts name only the ranks on either side. */
static int* counts;
static int* sparse;
static int* places;

#define CALL(name, nonblocking_name, ...)                      \
  do {                                                         \
    MPI_Request request = MPI_REQUEST_NULL;                    \
    if (form == BLOCKING) {                                    \
      MPI_##name(__VA_ARGS__);                                 \
    } else if (form == NONBLOCKING) {                          \
      MPI_##nonblocking_name(__VA_ARGS__, &request);           \
      MPI_Wait(&request, MPI_STATUS_IGNORE);                   \
    } else {                                                   \
      MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request); \
      MPI_Start(&request);                                     \
      MPI_Wait(&request, MPI_STATUS_IGNORE);                   \
      MPI_Request_free(&request);                              \
    }                                                          \
  } while (0)

static void barrier(void) {
  CALL(Barrier, Ibarrier, communicator);
}
static void broadcast(void) {
  CALL(Bcast, Ibcast, in, count, MPI_INT, root, communicator);
}
static void gather(void) {
  CALL(Gather, Igather, out, count, MPI_INT, in, count, MPI_INT, root, communicator);
}
static void gatherv(void) {
  CALL(Gatherv, Igatherv, out, count, MPI_INT, in, counts, places, MPI_INT, root, communicator);
}
static void scatter(void) {
  CALL(Scatter, Iscatter, out, count, MPI_INT, in, count, MPI_INT, root, communicator);
}
static void scatterv(void) {
  CALL(Scatterv, Iscatterv, out, counts, places, MPI_INT, in, count, MPI_INT, root, communicator);
}
static void allgather(void) {
  CALL(Allgather, Iallgather, out, count, MPI_INT, in, count, MPI_INT, communicator);
}
static void allgatherv(void) {
  CALL(Allgatherv, Iallgatherv, out, count, MPI_INT, in, counts, places, MPI_INT, communicator);
}
static void alltoall(void) {
  CALL(Alltoall, Ialltoall, out, count, MPI_INT, in, count, MPI_INT, communicator);
}
static void sparse_alltoallv(void) {
  CALL(Alltoallv, Ialltoallv, out, sparse, places, MPI_INT, in, sparse, places, MPI_INT,
       communicator);
}
static void reduce(void) {
  CALL(Reduce, Ireduce, out, in, count, MPI_INT, MPI_SUM, root, communicator);
}
static void allreduce(void) {
  CALL(Allreduce, Iallreduce, out, in, count, MPI_INT, MPI_SUM, communicator);
}
static void reduce_scatter(void) {
  CALL(Reduce_scatter, Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, communicator);
}
static void reduce_scatter_block(void) {
  CALL(Reduce_scatter_block, Ireduce_scatter_block, out, in, count, MPI_INT, MPI_SUM, communicator);
}
static void scan(void) {
  CALL(Scan, Iscan, out, in, count, MPI_INT, MPI_SUM, communicator);
}
static void exscan(void) {
  CALL(Exscan, Iexscan, out, in, count, MPI_INT, MPI_SUM, communicator);
}
static void neighbor_allgather(void) {
  CALL(Neighbor_allgather, Ineighbor_allgather, out, count, MPI_INT, in, count, MPI_INT,
       communicator);
}
static void neighbor_alltoall(void) {
  CALL(Neighbor_alltoall, Ineighbor_alltoall, out, count, MPI_INT, in, count, MPI_INT,
       communicator);
}

static void print_forms(const char* scene, const char* name, void (*step)(void)) {
  static const char* const names[FORMS] = {"blocking", "nonblocking", "persistent"};
  for (form = BLOCKING; form < FORMS; ++form) {
    char label[80];
    snprintf(label, sizeof label, "%s.%s.%s", scene, name, names[form]);
    print_frames(label, step);
  }
}

#define PRINT_FORMS(step) print_forms(scene, #step, step)

/* The calls that have one buffer, and not a block for each rank. */
static void print_vector_calls(const char* scene, int has_scans) {
  PRINT_FORMS(broadcast);
  PRINT_FORMS(reduce);
  PRINT_FORMS(allreduce);
  if (has_scans) {
    PRINT_FORMS(scan);
    PRINT_FORMS(exscan);
  }
}

static void print_block_calls(const char* scene) {
  const int size = size_of(communicator);
  const int me = rank_in(communicator);
  for (int rank = 0; rank < size; ++rank) {
    counts[rank] = count;
    sparse[rank] = rank == (me + 1) % size || me == (rank + 1) % size ? count : 0;
    places[rank] = rank * count;
  }
  PRINT_FORMS(barrier);
  PRINT_FORMS(gather);
  PRINT_FORMS(gatherv);
  PRINT_FORMS(scatter);
  PRINT_FORMS(scatterv);
  PRINT_FORMS(allgather);
  PRINT_FORMS(allgatherv);
  PRINT_FORMS(alltoall);
  PRINT_FORMS(sparse_alltoallv);
  PRINT_FORMS(reduce_scatter);
  PRINT_FORMS(reduce_scatter_block);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int size = size_of(MPI_COMM_WORLD);
  const int rank = rank_in(MPI_COMM_WORLD);
  const int bytes = atoi(argv[1]);
  /* A block this long for each of many ranks would take too much memory. */
  const int with_blocks = bytes < 100000;
  count = bytes / (int)sizeof(int);
  out = calloc(with_blocks ? size : 2, bytes);
  in = calloc(with_blocks ? size : 2, bytes);
  counts = calloc(size, sizeof(int));
  sparse = calloc(size, sizeof(int));
  places = calloc(size, sizeof(int));

  /* The world's ranks are dealt round the nodes. Here each node has four in a row. */
  MPI_Comm by_node = MPI_COMM_NULL;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm between = MPI_COMM_NULL;
  MPI_Comm ring = MPI_COMM_NULL;
  const int lower = rank < size / 2;
  const int periodic = 1;
  MPI_Comm_split(MPI_COMM_WORLD, 0, rank % (size / 4), &by_node);
  MPI_Comm_split(MPI_COMM_WORLD, lower, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, lower ? size / 2 : 0, 1, &between);
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &ring);

  const MPI_Comm communicators[] = {MPI_COMM_WORLD, by_node, between};
  const char* const scenes[] = {"dealt", "by_node", "between"};
  for (int each = 0; each < (argc > 2 ? 1 : 3); ++each) {
    communicator = communicators[each];
    root = communicator != between ? size - 1 : !lower ? 1 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL;
    print_vector_calls(scenes[each], communicator != between);
    if (with_blocks) {
      print_block_calls(scenes[each]);
    }
  }
  const char* scene = "ring";
  communicator = ring;
  PRINT_FORMS(neighbor_allgather);
  PRINT_FORMS(neighbor_alltoall);

  MPI_Comm_free(&ring);
  MPI_Comm_free(&between);
  MPI_Comm_free(&half);
  MPI_Comm_free(&by_node);
  MPI_Finalize();
  return 0;
}
