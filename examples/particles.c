/* Gathers an array of structs from every rank, through a datatype that describes the struct. */
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

enum { per_rank = 1000 };

typedef struct {
  int id;
  double position[3];
  char kind;
} Particle;

static MPI_Datatype particle_type(void) {
  const int lengths[] = {1, 3, 1};
  const MPI_Aint offsets[] = {offsetof(Particle, id), offsetof(Particle, position),
                              offsetof(Particle, kind)};
  const MPI_Datatype members[] = {MPI_INT, MPI_DOUBLE, MPI_CHAR};
  MPI_Datatype bare;
  MPI_Datatype padded;
  MPI_Type_create_struct(3, lengths, offsets, members, &bare);
  MPI_Type_create_resized(bare, 0, sizeof(Particle), &padded);
  MPI_Type_free(&bare);
  MPI_Type_commit(&padded);
  return padded;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank;
  int size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  Particle own[per_rank];
  for (int i = 0; i < per_rank; ++i) {
    own[i] = (Particle){rank * per_rank + i, {rank, i, 0}, 'p'};
  }
  Particle* all = malloc(size * sizeof own);
  MPI_Datatype type = particle_type();
  MPI_Gather(own, per_rank, type, all, per_rank, type, 0, MPI_COMM_WORLD);
  if (rank == 0) {
    const Particle* last = &all[size * per_rank - 1];
    printf("Particle %d is at (%g, %g).\n", last->id, last->position[0], last->position[1]);
  }
  MPI_Type_free(&type);
  free(all);
  MPI_Finalize();
  return 0;
}
