/* Heat spreads through a periodic cube that is cut into one block for each rank. Each step, the
 * blocks trade their faces, which subarray types pick out in place. No heat is gained or lost.
 * An argument gives the number of steps. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { side = 32, padded = side + 2 };

typedef double Block[padded][padded][padded];

/* The layer at `depth` along `axis`, without the halo round it. */
static MPI_Datatype layer(int axis, int depth) {
  const int whole[3] = {padded, padded, padded};
  int part[3] = {side, side, side};
  int start[3] = {1, 1, 1};
  part[axis] = 1;
  start[axis] = depth;
  MPI_Datatype type;
  MPI_Type_create_subarray(3, whole, part, start, MPI_ORDER_C, MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  return type;
}

/* Returns the block's heat. */
static double relax(Block from, Block to) {
  double heat = 0;
  for (int x = 1; x <= side; ++x) {
    for (int y = 1; y <= side; ++y) {
      double line = 0;
      for (int z = 1; z <= side; ++z) {
        to[x][y][z] = 0.25 * from[x][y][z] +
                      0.125 * (from[x - 1][y][z] + from[x + 1][y][z] + from[x][y - 1][z] +
                               from[x][y + 1][z] + from[x][y][z - 1] + from[x][y][z + 1]);
        line += to[x][y][z];
      }
      heat += line;
    }
  }
  return heat;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int steps = argc > 1 ? atoi(argv[1]) : 400;
  int rank;
  int size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int shape[3] = {0, 0, 0};
  const int periodic[3] = {1, 1, 1};
  MPI_Comm cube;
  MPI_Dims_create(size, 3, shape);
  MPI_Cart_create(MPI_COMM_WORLD, 3, shape, periodic, 0, &cube);

  /* Direction 2a goes down axis a, and 2a + 1 goes up. */
  int neighbour[6];
  MPI_Datatype face[6];
  MPI_Datatype halo[6];
  for (int way = 0; way < 6; ++way) {
    int behind;
    MPI_Cart_shift(cube, way / 2, way % 2 ? 1 : -1, &behind, &neighbour[way]);
    face[way] = layer(way / 2, way % 2 ? side : 1);
    halo[way] = layer(way / 2, way % 2 ? side + 1 : 0);
  }

  Block* blocks = calloc(2, sizeof(Block));
  blocks[0][1][1][1] = rank == 0 ? 1000 : 0;
  double heat = 0;
  MPI_Barrier(cube);
  const double start = MPI_Wtime();
  for (int step = 0; step < steps; ++step) {
    MPI_Request requests[12];
    for (int way = 0; way < 6; ++way) {
      MPI_Irecv(blocks[step % 2], 1, halo[way], neighbour[way], way ^ 1, cube, &requests[way]);
    }
    for (int way = 0; way < 6; ++way) {
      MPI_Isend(blocks[step % 2], 1, face[way], neighbour[way], way, cube, &requests[6 + way]);
    }
    MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);
    heat = relax(blocks[step % 2], blocks[1 - step % 2]);
    MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, cube);
  }
  if (rank == 0) {
    printf("the heat is %.6f\n%.0f ns a step\n", heat, (MPI_Wtime() - start) * 1e9 / steps);
  }

  for (int way = 0; way < 6; ++way) {
    MPI_Type_free(&face[way]);
    MPI_Type_free(&halo[way]);
  }
  free(blocks);
  MPI_Comm_free(&cube);
  MPI_Finalize();
  return 0;
}
