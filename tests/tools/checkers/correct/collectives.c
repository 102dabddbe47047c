/* Collectives in each form. */
#include "parts.h"

static void take_larger(void* in, void* inout, int* count, MPI_Datatype* type) {
  (void)type;
  for (int index = 0; index < *count; ++index) {
    if (((int*)in)[index] > ((int*)inout)[index]) {
      ((int*)inout)[index] = ((int*)in)[index];
    }
  }
}

void collectives(void) {
  MPI_Op larger;
  MPI_Op_create(take_larger, 1, &larger);
  MPI_Comm ring;
  MPI_Dist_graph_create_adjacent(WORLD, 1, &left, MPI_UNWEIGHTED, 1, &right, MPI_UNWEIGHTED,
                                 MPI_INFO_NULL, 0, &ring);
  EACH_COUNT(whole) {
    const int count = (whole + ranks - 1) / ranks;
    const int all = count * ranks;
    int* unset = fresh(all);
    int* in = fresh(all);
    MPI_Alltoall(unset, count, MPI_INT, in, count, MPI_INT, WORLD);
    MPI_Allgather(unset, count, MPI_INT, in, count, MPI_INT, WORLD);
    MPI_Bcast(unset, all, MPI_INT, ranks - 1, WORLD);
    free(unset);
    free(in);

    /* Only the first element is set, and only the first is used. An AND may mask the rest. */
    *(unset = fresh(all)) = 1;
    MPI_Allreduce(unset, in = fresh(all), all, MPI_INT, MPI_SUM, WORLD);
    expect_and_free(in, 1, 1, ranks);
    *unset = 0;
    MPI_Allreduce(rank == 0 ? unset : unset + 1, in = fresh(1), 1, MPI_INT, MPI_BAND, WORLD);
    expect_and_free(in, 1, 1, 0);
    free(unset);

    int* out = filled(all, rank);
    int* own = filled(count, rank * count);
    MPI_Request request;
    MPI_Bcast(in = rank == 0 ? filled(all, 7) : fresh(all), all, MPI_INT, 0, WORLD);
    expect_and_free(in, all, 1, 7);
    MPI_Allreduce(out, in = fresh(all), all, MPI_INT, larger, WORLD);
    expect_and_free(in, all, 1, ranks - 1);
    MPI_Iallreduce(out, in = fresh(all), all, MPI_INT, MPI_MAX, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_and_free(in, all, 1, ranks - 1);
    MPI_Allgather_init(own, count, MPI_INT, in = fresh(all), count, MPI_INT, WORLD, MPI_INFO_NULL,
                       &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_and_free(in, all, 1, 0);
    MPI_Request_free(&request);
    MPI_Gather(own, count, MPI_INT, in = fresh(rank == 0 ? all : 1), count, MPI_INT, 0, WORLD);
    expect_and_free(in, rank == 0 ? all : 0, 1, 0);
    MPI_Scatter(rank == 0 ? out : own, count, MPI_INT, in = fresh(count), count, MPI_INT, 0, WORLD);
    expect_and_free(in, count, 1, rank * count);
    MPI_Reduce_scatter_block(out, in = fresh(count), count, MPI_INT, MPI_MIN, WORLD);
    expect_and_free(in, count, 1, rank * count);
    MPI_Exscan(out, in = fresh(rank == 0 ? 1 : all), all, MPI_INT, MPI_MAX, WORLD);
    expect_and_free(in, rank == 0 ? 0 : all, 1, rank - 1);
    MPI_Alltoall(out, count, MPI_INT, in = fresh(all), count, MPI_INT, WORLD);
    expect_values(in + left * count, count, 1, left + rank * count);
    free(in);
    MPI_Neighbor_allgather(out, all, MPI_INT, in = fresh(all), all, MPI_INT, ring);
    expect_and_free(in, all, 1, left);
    free(own);
    free(out);
  }
  MPI_Comm_free(&ring);
  MPI_Op_free(&larger);
}
