/* Heat spreads round a ring of metal, of which each rank has a piece. The program outlives ranks
 * that die: the next rank holds a copy of each piece, and a new process takes the dead one's place.
 *
 *     mpirun --with-ft ulfm -n 4 ./heat [STEPS]
 *
 * It prints its process ids. Try `kill -9` on one. */
#include <mpi-ext.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { cells = 10000, steps_between_checkpoints = 100, most_attempts = 20, none = -1 };

typedef struct Piece {
  double cell[cells + 2]; /* The first and the last are the neighbours'. */
} Piece;

static MPI_Comm ring = MPI_COMM_NULL;
static int rank = none;
static int size;
static Piece current;
/* The checkpoint: this rank's piece and the previous rank's. A new process has none. */
static Piece saved_own;
static Piece saved_previous;
static int saved_step = none;

static int neighbour(int distance) {
  return (rank + size + distance) % size;
}

/* Ranks may be waiting for one whose call has failed, so it revokes the communicator. */
static int worked(MPI_Comm comm, int code) {
  if (code != MPI_SUCCESS) {
    MPIX_Comm_revoke(comm);
  }
  return code == MPI_SUCCESS;
}

/* A call may fail on only some ranks. This gives all survivors one answer, whoever dies. */
static int worked_everywhere(MPI_Comm comm, int here) {
  int flag = here;
  return MPIX_Comm_agree(comm, &flag) == MPI_SUCCESS && flag;
}

static int pass(const double* sent, int to, double* received, int from, int count) {
  return worked(ring, MPI_Sendrecv(sent, count, MPI_DOUBLE, to, 0, received, count, MPI_DOUBLE,
                                   from, 0, ring, MPI_STATUS_IGNORE));
}

static int take_step(void) {
  double* cell = current.cell;
  if (!pass(&cell[cells], neighbour(1), &cell[0], neighbour(-1), 1) ||
      !pass(&cell[1], neighbour(-1), &cell[cells + 1], neighbour(1), 1)) {
    return 0;
  }
  double before = cell[0];
  for (int index = 1; index <= cells; ++index) {
    const double here = cell[index];
    cell[index] = (before + 2 * here + cell[index + 1]) / 4;
    before = here;
  }
  return 1;
}

static int print_result(int step) {
  double* edges = malloc(size * sizeof *edges);
  const int well =
      worked(ring, MPI_Gather(&current.cell[1], 1, MPI_DOUBLE, edges, 1, MPI_DOUBLE, 0, ring));
  if (well && rank == 0) {
    printf("After %d steps the pieces begin at", step);
    for (int index = 0; index < size; ++index) {
      printf(" %.12f", edges[index]);
    }
    printf(" degrees.\n");
  }
  free(edges);
  return well;
}

/* Goes from one checkpoint to the next. The old one stays until every rank has the new one. */
static int advance(int steps) {
  static Piece previous;
  int well = 1;
  int step = saved_step;
  current = saved_own;
  while (well && step < steps && step < saved_step + steps_between_checkpoints) {
    well = take_step();
    ++step;
  }
  well = well && pass(current.cell, neighbour(1), previous.cell, neighbour(-1), cells + 2);
  well = well && (step < steps || print_result(step));
  if (!worked_everywhere(ring, well)) {
    return 0;
  }
  if (rank == 0 && 10L * step / steps != 10L * saved_step / steps) {
    printf("Step %d is saved.\n", step);
  }
  saved_own = current;
  saved_previous = previous;
  saved_step = step;
  return 1;
}

/* Gives each new process its two pieces, from its two neighbours. */
static int restore(void) {
  int* saved = malloc(size * sizeof *saved);
  int well = worked(ring, MPI_Allgather(&saved_step, 1, MPI_INT, saved, 1, MPI_INT, ring));
  for (int index = 0; well && rank == 0 && index < size; ++index) {
    if (saved[index] == none && saved[(index + 1) % size] == none) {
      printf("Rank %d and the holder of its checkpoint have died together.\n", index);
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
  }
  const int next = neighbour(1);
  const int previous = neighbour(-1);
  const int is_new = saved_step == none;
  well = well && pass(saved_previous.cell, saved[previous] == none ? previous : MPI_PROC_NULL,
                      saved_own.cell, is_new ? next : MPI_PROC_NULL, cells + 2);
  well = well && pass(saved_own.cell, saved[next] == none ? next : MPI_PROC_NULL,
                      saved_previous.cell, is_new ? previous : MPI_PROC_NULL, cells + 2);
  well = worked_everywhere(ring, well);
  if (well && is_new) {
    saved_step = saved[next];
    printf("Rank %d is now process %d, and goes on from step %d.\n", rank, getpid(), saved_step);
  }
  free(saved);
  return well;
}

static void release(MPI_Comm* comm) {
  if (*comm != MPI_COMM_NULL) {
    MPI_Comm_free(comm);
  }
}

/* Survivors keep their ranks. New processes, which come last in `all`, fill the gaps in order. */
static int find_place(MPI_Comm all, int* place) {
  int order = 0;
  MPI_Comm_rank(all, &order);
  int* ranks = malloc(size * sizeof *ranks);
  const int well = worked(all, MPI_Allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, all));
  *place = rank;
  if (well && rank == none) {
    int survivors = 0;
    while (ranks[survivors] != none) {
      ++survivors;
    }
    *place = order - survivors;
    for (int index = 0; index < survivors; ++index) {
      *place += ranks[index] <= *place;
    }
  }
  free(ranks);
  return well;
}

/* The survivors and the new processes make the new ring. If that fails, the new ones must leave. */
static int join(MPI_Comm both) {
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Comm ordered = MPI_COMM_NULL;
  int place = none;
  int well = worked(both, MPI_Intercomm_merge(both, rank == none, &all));
  /* An agreement tells each side only of the other, so it takes two. */
  well = worked_everywhere(both, well) && well;
  well = worked_everywhere(both, well) && well;
  if (well) {
    MPI_Comm_size(all, &size);
    well = find_place(all, &place) && worked(all, MPI_Comm_split(all, 0, place, &ordered));
    well = worked_everywhere(all, well);
  }
  release(&all);
  release(&both);
  release(well ? &ring : &ordered);
  if (well) {
    ring = ordered;
    rank = place;
  }
  return well;
}

static int replace_the_dead(char** argv) {
  MPI_Comm survivors = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  int alive = 0;
  MPIX_Comm_revoke(ring);
  MPIX_Comm_shrink(ring, &survivors);
  MPI_Comm_size(survivors, &alive);
  const int code = MPI_Comm_spawn(argv[0], argv + 1, size - alive, MPI_INFO_NULL, 0, survivors,
                                  &both, MPI_ERRCODES_IGNORE);
  release(&survivors);
  /* In Weft a spawn succeeds for all survivors or for none. */
  return code == MPI_SUCCESS && join(both);
}

static void start_ring(void) {
  MPI_Comm_dup(MPI_COMM_WORLD, &ring);
  MPI_Comm_rank(ring, &rank);
  MPI_Comm_size(ring, &size);
  for (int index = 1; index <= cells; ++index) {
    saved_own.cell[index] = 100.0 * rank + index % 977;
    saved_previous.cell[index] = 100.0 * neighbour(-1) + index % 977;
  }
  saved_step = 0;
  printf("Rank %d is process %d.\n", rank, getpid());
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  setvbuf(stdout, NULL, _IOLBF, 0);
  const int steps = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1000000;
  MPI_Comm parents = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parents);
  /* New communicators inherit the handler. */
  MPI_Comm_set_errhandler(parents != MPI_COMM_NULL ? parents : MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  int well = 1;
  if (parents == MPI_COMM_NULL) {
    start_ring();
  } else {
    well = join(parents) && restore();
  }
  for (int attempts = 0; ring != MPI_COMM_NULL && !(well && saved_step >= steps);) {
    if (well) {
      attempts = 0;
      well = advance(steps);
    } else if (++attempts <= most_attempts) {
      well = replace_the_dead(argv) && restore();
    } else {
      printf("No replacement could be started.\n");
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
  }
  release(&ring);
  MPI_Finalize();
  return 0;
}
