/* Counts what each constructor of groups, communicators and topologies sends, for
 * test_constructor_frames.py. Each step checks its result, and frees it. */
#include <mpi-ext.h>
#include <stdlib.h>

#include "frames.h"

static int rank;
static int ranks;
static MPI_Group world;
/* The lower and the upper half of the ranks, each of which is on every node. */
static int upper;
static MPI_Comm half;
static MPI_Group halves[2];
static MPI_Comm between_halves;
static MPI_Comm made;
static int weight = 1;

static void expect_size(int size) {
  EXPECT(size_of(made) == size);
  MPI_Comm_free(&made);
}

static MPI_Group range_of(int first, int last) {
  int range[1][3] = {{first, last, 1}};
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group_range_incl(world, 1, range, &group);
  return group;
}

static void groups(void) {
  MPI_Group results[4];
  MPI_Group_union(halves[1], halves[0], &results[0]);
  MPI_Group_intersection(results[0], halves[0], &results[1]);
  MPI_Group_difference(world, results[1], &results[2]);
  MPI_Group_excl(world, 1, &rank, &results[3]);
  int comparison = MPI_UNEQUAL;
  MPI_Group_compare(results[2], halves[1], &comparison);
  EXPECT(comparison == MPI_IDENT);
  for (int index = 0; index < 4; ++index) {
    MPI_Group_free(&results[index]);
  }
}

static void duplicate(void) {
  MPI_Comm_dup(MPI_COMM_WORLD, &made);
  expect_size(ranks);
}

static void idup(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_idup(MPI_COMM_WORLD, &made, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  expect_size(ranks);
}

static void disconnect(void) {
  MPI_Comm_dup(MPI_COMM_WORLD, &made);
  MPI_Comm_disconnect(&made);
  EXPECT(made == MPI_COMM_NULL);
}

static void split(void) {
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &made);
  expect_size(ranks / 2);
}

static void split_shared(void) {
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &made);
  EXPECT(rank_in(made) == 3 - rank / (ranks / 4));
  expect_size(4);
}

static void split_unguided(void) {
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_UNGUIDED, 0, MPI_INFO_NULL, &made);
  expect_size(4);
}

/* The ranks of the first node stay out, and cannot know what the others ask for. */
static void split_process_set(void) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "mpi_pset_name", "mpi://WORLD");
  if (rank % (ranks / 4) == 0) {
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_UNDEFINED, 0, MPI_INFO_NULL, &made);
    EXPECT(made == MPI_COMM_NULL);
  } else {
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, info, &made);
    expect_size(ranks - 4);
  }
  MPI_Info_free(&info);
}

static void create(void) {
  MPI_Comm_create(MPI_COMM_WORLD, halves[upper], &made);
  expect_size(ranks / 2);
}

static void create_group(void) {
  MPI_Comm_create_group(MPI_COMM_WORLD, halves[upper], 0, &made);
  expect_size(ranks / 2);
}

static void create_from_group(void) {
  MPI_Comm_create_from_group(world, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
  expect_size(ranks);
}

static void intercomm_create(void) {
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, upper ? 0 : ranks / 2, 0, &made);
  expect_size(ranks / 2);
}

static void intercomm_from_groups(void) {
  MPI_Intercomm_create_from_groups(halves[upper], 0, halves[!upper], 0, "halves", MPI_INFO_NULL,
                                   MPI_ERRORS_ARE_FATAL, &made);
  expect_size(ranks / 2);
}

static void intercomm_merge(void) {
  MPI_Intercomm_merge(between_halves, upper, &made);
  EXPECT(rank_in(made) == rank);
  expect_size(ranks);
}

static void intercomm_split(void) {
  MPI_Comm_split(between_halves, rank % 2, 0, &made);
  expect_size(ranks / 4);
}

static void intercomm_disconnect(void) {
  MPI_Comm_dup(between_halves, &made);
  MPI_Comm_disconnect(&made);
  EXPECT(made == MPI_COMM_NULL);
}

static void agree(void) {
  int flag = rank == ranks - 1 ? 1 : 3;
  EXPECT(MPIX_Comm_agree(MPI_COMM_WORLD, &flag) == MPI_SUCCESS && flag == 1);
}

static void shrink(void) {
  MPIX_Comm_shrink(MPI_COMM_WORLD, &made);
  expect_size(ranks);
}

static void cart_and_sub(void) {
  const int extents[2] = {ranks / 4, 4};
  const int first_only[2] = {1, 0};
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 2, extents, first_only, 1, &grid);
  MPI_Cart_sub(grid, first_only, &made);
  MPI_Comm_free(&grid);
  expect_size(ranks / 4);
}

static void graph(void) {
  int* ends = calloc(ranks, sizeof *ends);
  int* edges = calloc(ranks, sizeof *edges);
  for (int node = 0; node < ranks; ++node) {
    ends[node] = node + 1;
    edges[node] = (node + 1) % ranks;
  }
  MPI_Graph_create(MPI_COMM_WORLD, ranks, ends, edges, 1, &made);
  expect_size(ranks);
  free(edges);
  free(ends);
}

static void expect_ring(void) {
  int source = -1;
  int destination = -1;
  MPI_Dist_graph_neighbors(made, 1, &source, &weight, 1, &destination, &weight);
  EXPECT((source + 1) % ranks == rank && destination == (rank + 1) % ranks);
  expect_size(ranks);
}

static void dist_graph_adjacent(void) {
  const int source = (rank + ranks - 1) % ranks;
  const int destination = (rank + 1) % ranks;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &source, &weight, 1, &destination, &weight,
                                 MPI_INFO_NULL, 1, &made);
  expect_ring();
}

/* Each rank names an edge of the ring that is far from itself. */
static void dist_graph(void) {
  const int source = ranks - 1 - rank;
  const int destination = (source + 1) % ranks;
  const int degree = 1;
  MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &source, &degree, &destination, &weight, MPI_INFO_NULL,
                        1, &made);
  expect_ring();
}

int main(void) {
  MPI_Init(NULL, NULL);
  const unsigned long long at_start = network_operations();
  rank = rank_in(MPI_COMM_WORLD);
  ranks = size_of(MPI_COMM_WORLD);
  upper = rank >= ranks / 2;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  halves[0] = range_of(0, ranks / 2 - 1);
  halves[1] = range_of(ranks / 2, ranks - 1);
  MPI_Comm_create(MPI_COMM_WORLD, halves[upper], &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, upper ? 0 : ranks / 2, 0, &between_halves);

  PRINT_FRAMES(groups);
  PRINT_FRAMES(duplicate);
  PRINT_FRAMES(idup);
  PRINT_FRAMES(disconnect);
  PRINT_FRAMES(agree);
  PRINT_FRAMES(shrink);
  PRINT_FRAMES(split);
  PRINT_FRAMES(split_shared);
  PRINT_FRAMES(split_unguided);
  PRINT_FRAMES(split_process_set);
  PRINT_FRAMES(create);
  PRINT_FRAMES(create_group);
  PRINT_FRAMES(create_from_group);
  PRINT_FRAMES(intercomm_create);
  PRINT_FRAMES(intercomm_from_groups);
  PRINT_FRAMES(intercomm_merge);
  PRINT_FRAMES(intercomm_split);
  PRINT_FRAMES(intercomm_disconnect);
  PRINT_FRAMES(cart_and_sub);
  PRINT_FRAMES(graph);
  PRINT_FRAMES(dist_graph_adjacent);
  PRINT_FRAMES(dist_graph);

  const unsigned long long before_end = network_operations();
  MPI_Finalize();
  /* Every rank prints these two. */
  printf("init %llu\nfinalize %llu\n", at_start, network_operations() - before_end);
  return 0;
}
