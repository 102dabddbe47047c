/* checked_collectives [SCENE]: makes that scene's mistake. With none, it plays them all rightly. */
#include <string.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD

static int wrong;
static int rank;
/* 1 on rank 1 if the mistake is to be made. */
static int slip;
/* Between the even and the odd ranks. */
static MPI_Comm halves;
static int data[64];
static int room[64];
static MPI_Request requests[2];
static const int ones[] = {1, 1, 1, 1};
static const int places[] = {0, 4, 8, 12};

static void finish(void) {
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

/* For rank 0 as the root. */
static int root(void) {
  return rank == 0 ? MPI_ROOT : rank % 2 == 0 ? MPI_PROC_NULL : 0;
}

static void inter_call(void) {
  slip ? MPI_Bcast(data, 1, MPI_INT, 0, halves) : MPI_Barrier(halves);
}

static void inter_root(void) {
  MPI_Bcast(data, 1, MPI_INT, root() + slip, halves);
}

static void inter_two_roots(void) {
  MPI_Ibcast(data, 1, MPI_INT, wrong && rank == 2 ? MPI_ROOT : root(), halves, &requests[0]);
  finish();
}

static void inter_own_rank(void) {
  MPI_Reduce(data, room, 1, MPI_INT, MPI_SUM, wrong && rank == 0 ? 0 : root(), halves);
}

static void inter_count(void) {
  /* The two directions may differ. */
  MPI_Allgather(data, 1 + rank % 2 + slip, MPI_INT, room, 2 - rank % 2, MPI_INT, halves);
}

static void inter_type(void) {
  MPI_Scatter(data, 1, MPI_INT, room, 1, slip ? MPI_FLOAT : MPI_INT, root(), halves);
}

static void inter_operation(void) {
  MPI_Allreduce(data, room, 1, MPI_INT, slip ? MPI_MAX : MPI_SUM, halves);
}

static void inter_cuts(void) {
  const int cuts[][2] = {{1, 3}, {2, 2}, {3, 1}};
  MPI_Reduce_scatter(data, room, cuts[rank % 2 + slip], MPI_INT, MPI_SUM, halves);
}

/* What goes downwards arrives from above. The mistake is to expect it from below. */
static void round_a_grid_of(int size) {
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Cart_create(WORLD, 1, &size, ones, 0, &grid);
  if (grid != MPI_COMM_NULL) {
    const int counts[] = {1, 2, 1};
    MPI_Neighbor_alltoallv(data, counts, places, MPI_INT, room, counts + !wrong, places, MPI_INT,
                           grid);
    MPI_Comm_free(&grid);
  }
}

static void grid_of_one(void) {
  round_a_grid_of(1);
}

static void grid_of_two(void) {
  round_a_grid_of(2);
}

static void neighbour_twice(void) {
  MPI_Comm graph = MPI_COMM_NULL;
  const int from[] = {(rank + 3) % 4, (rank + 3) % 4};
  const int to[] = {(rank + 1) % 4, (rank + 1) % 4};
  MPI_Dist_graph_create_adjacent(WORLD, 2, from, ones, 2, to, ones, MPI_INFO_NULL, 0, &graph);
  const MPI_Aint offsets[] = {0, 8};
  const MPI_Datatype types[] = {MPI_INT, MPI_FLOAT};
  const MPI_Datatype taken[] = {MPI_INT, slip ? MPI_INT : MPI_FLOAT};
  MPI_Ineighbor_alltoallw(data, ones, offsets, types, room, ones, offsets, taken, graph,
                          &requests[0]);
  MPI_Comm_free(&graph);
  finish();
}

static void receiving_side(void) {
  MPI_Igather(data, 1, MPI_INT, room, 1, wrong ? MPI_FLOAT : MPI_INT, 2, WORLD, &requests[0]);
  finish();
}

static void varying_count(void) {
  const int counts[] = {1, 1, 1, 1 + slip};
  MPI_Ialltoallv(data, ones, places, MPI_INT, room, counts, places, MPI_INT, WORLD, &requests[0]);
  finish();
}

static void persistent_count(void) {
  MPI_Scatterv_init(data, ones, places, MPI_INT, room, 1 + slip, MPI_INT, 3, WORLD, MPI_INFO_NULL,
                    &requests[0]);
  MPI_Start(&requests[0]);
  finish();
  MPI_Request_free(&requests[0]);
}

static void changed_buffer(void) {
  MPI_Iallreduce(data, room, 4, MPI_INT, MPI_SUM, WORLD, &requests[0]);
  data[3] += slip;
  finish();
}

static void changed_at_second_start(void) {
  MPI_Bcast_init(data, 4, MPI_INT, 1, WORLD, MPI_INFO_NULL, &requests[0]);
  for (int round = 0; round < 2; ++round) {
    ++data[0];
    MPI_Start(&requests[0]);
    if (slip && round == 1) {
      ++data[0];
    }
    finish();
  }
  MPI_Request_free(&requests[0]);
}

static void overlapping_results(void) {
  MPI_Iallgather(data, 1, MPI_INT, room, 1, MPI_INT, WORLD, &requests[0]);
  MPI_Iscan(data, &room[4 - slip], 1, MPI_INT, MPI_SUM, WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void overlapping_receive(void) {
  MPI_Irecv(room, 1, MPI_INT, rank, 5, WORLD, &requests[0]);
  MPI_Bcast(&room[1 - slip], 1, MPI_INT, 0, WORLD);
  MPI_Send(data, 1, MPI_INT, rank, 5, WORLD);
  finish();
}

/* Each rank begins its calls only once the one before has returned from its own. */
static void stay_nonblocking(void) {
  if (rank > 0) {
    MPI_Recv(NULL, 0, MPI_INT, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Ialltoallv(data, ones, places, MPI_INT, room, ones, places, MPI_INT, WORLD, &requests[0]);
  MPI_Iallreduce(data, &room[32], 1, MPI_INT, MPI_SUM, halves, &requests[1]);
  if (rank < 3) {
    MPI_Ssend(NULL, 0, MPI_INT, rank + 1, 0, WORLD);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

#define SCENE(name) \
  { #name, name }

int main(int count, char** words) {
  const struct {
    const char* name;
    void (*play)(void);
  } scenes[] = {SCENE(inter_call),          SCENE(inter_root),
                SCENE(inter_two_roots),     SCENE(inter_own_rank),
                SCENE(inter_count),         SCENE(inter_type),
                SCENE(inter_operation),     SCENE(inter_cuts),
                SCENE(grid_of_one),         SCENE(grid_of_two),
                SCENE(neighbour_twice),     SCENE(receiving_side),
                SCENE(varying_count),       SCENE(persistent_count),
                SCENE(changed_buffer),      SCENE(changed_at_second_start),
                SCENE(overlapping_results), SCENE(overlapping_receive),
                SCENE(stay_nonblocking)};
  MPI_Init(NULL, NULL);
  EXPECT(size_of(WORLD) == 4);
  rank = rank_in(WORLD);
  wrong = count > 1;
  slip = wrong && rank == 1;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(WORLD, rank % 2, 0, &half);
  MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 0, &halves);
  MPI_Comm_set_name(halves, "halves");
  for (size_t scene = 0; scene < sizeof scenes / sizeof *scenes; ++scene) {
    if (!wrong || strcmp(scenes[scene].name, words[1]) == 0) {
      scenes[scene].play();
    }
  }
  MPI_Comm_free(&halves);
  MPI_Comm_free(&half);
  return MPI_Finalize();
}
