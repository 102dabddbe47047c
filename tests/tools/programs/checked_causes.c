/* checked_causes SCENE [INTS], on three ranks: mistakes whose reports could name a wrong cause, and
 * under "correct", right programs that resemble them. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define MOST (1 << 18)

static const char* scene;
static int rank;
static int next;
static int previous;
static int count = 1;
static int data[MOST];
static int room[MOST];
static MPI_Request request;

static int is(const char* name) {
  return strcmp(scene, name) == 0;
}

static void stall(void) {
  if (is("stall_ring_waited")) {
    MPI_Isend(data, count, MPI_INT, next, 3, WORLD, &request);
    MPI_Wait(&request, IGNORE);
  } else if (is("stall_skipped") && rank == 0) {
    MPI_Bcast(data, count, MPI_INT, 0, WORLD);
  } else if (rank == 0) {
    MPI_Send(data, count, MPI_INT, 1, 3, WORLD);
  } else if (is("stall_tag") && rank == 1) {
    MPI_Recv(room, count, MPI_INT, 0, 4, WORLD, IGNORE);
  }
  if (is("stall_stray")) {
    MPI_Barrier(WORLD);
  }
}

/* As `free` does with a large block. Rank 0's operation has ended, but it has not been told. */
static void free_early(void) {
  int* memory = mmap(NULL, sizeof data, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MPI_Win window = MPI_WIN_NULL;
  int* base = NULL;
  MPI_Win_allocate(sizeof data, 1, MPI_INFO_NULL, WORLD, &base, &window);
  MPI_Win_fence(0, window);
  request = MPI_REQUEST_NULL;
  if (is("freed_send")) {
    MPI_Isend(memory, MOST, MPI_INT, next, 3, WORLD, &request);
    MPI_Recv(room, MOST, MPI_INT, previous, 3, WORLD, IGNORE);
  } else if (is("freed_collective")) {
    MPI_Ibcast(memory, 1, MPI_INT, 0, WORLD, &request);
  } else if (is("freed_origin")) {
    MPI_Put(memory, 1, MPI_INT, next, 0, 1, MPI_INT, window);
  } else {
    MPI_Get(memory, 1, MPI_INT, next, 0, 1, MPI_INT, window);
  }
  MPI_Barrier(WORLD);
  if (rank == 0) {
    munmap(memory, sizeof data);
  }
  MPI_Wait(&request, IGNORE);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

/* A ring, but for what the scene leaves out. */
static void use_graph(void) {
  MPI_Comm ring = MPI_COMM_NULL;
  const int weight = 1;
  MPI_Dist_graph_create_adjacent(WORLD, !(is("graph_source") && rank == 1), &previous, &weight,
                                 !(is("graph_destination") && rank == 0), &next, &weight,
                                 MPI_INFO_NULL, 0, &ring);
  MPI_Ineighbor_allgather(data, 1, MPI_INT, room, 1, MPI_INT, ring, &request);
  MPI_Neighbor_allgather(data, 1, MPI_INT, room + 1, 1, MPI_INT, ring);
  MPI_Wait(&request, IGNORE);
  MPI_Comm_free(&ring);
}

static void mix_in_place(void) {
  const void* source = rank == 1 ? MPI_IN_PLACE : data;
  if (is("place_allreduce")) {
    MPI_Allreduce(source, room, 1, MPI_INT, MPI_SUM, WORLD);
  } else if (is("place_allgather")) {
    MPI_Allgather(source, 1, MPI_INT, room, 1, MPI_INT, WORLD);
  } else if (is("place_alltoall")) {
    MPI_Alltoall(source, 1, MPI_INT, room, 1, MPI_INT, WORLD);
  } else if (is("place_block")) {
    MPI_Reduce_scatter_block(source, room, 1, MPI_INT, MPI_SUM, WORLD);
  } else {
    MPI_Reduce_scatter(source, room, (const int[]){1, 1, 1}, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(source, room, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(source, room, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce(source, room, 1, MPI_INT, MPI_SUM, 1, WORLD);
  }
}

static void send_across_hole(void) {
  const size_t third = 1 << 16;
  char* memory = mmap(NULL, 3 * third, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MPI_Datatype ends = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, (int)third, 2 * (int)third, MPI_CHAR, &ends);
  MPI_Type_commit(&ends);
  munmap(memory + third, third);
  MPI_Isend(memory, 1, ends, next, 3, WORLD, &request);
  MPI_Recv(room, 2 * (int)third, MPI_CHAR, previous, 3, WORLD, IGNORE);
  MPI_Wait(&request, IGNORE);
  MPI_Type_free(&ends);
}

int main(int argc, char** argv) {
  MPI_Init(NULL, NULL);
  EXPECT(size_of(WORLD) == 3);
  scene = argv[1];
  count = argc > 2 ? atoi(argv[2]) : count;
  rank = rank_in(WORLD);
  next = (rank + 1) % 3;
  previous = (rank + 2) % 3;
  if (strncmp(scene, "stall", 5) == 0) {
    stall();
  } else if (strncmp(scene, "freed", 5) == 0) {
    free_early();
  } else {
    use_graph();
    mix_in_place();
    send_across_hole();
  }
  return MPI_Finalize();
}
