/* A little of each chapter of MPI, in calls that every family has. Rank 0 prints every result. */
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>

enum { most_ranks = 16 };

static int rank;
static int ranks;

static void answer(double own) {
  double all[most_ranks];
  MPI_Gather(&own, 1, MPI_DOUBLE, all, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  for (int each = 0; rank == 0 && each < ranks; ++each) {
    printf("answer %.12g\n", all[each]);
  }
}

static void pass_structures(void) {
  struct Particle {
    char kind;
    double mass;
  } sent[] = {{'a', rank + 0.5}, {'b', rank * 3.0}}, received[3];
  const int lengths[] = {1, 1};
  const MPI_Aint offsets[] = {offsetof(struct Particle, kind), offsetof(struct Particle, mass)};
  const MPI_Datatype members[] = {MPI_CHAR, MPI_DOUBLE};
  MPI_Datatype type;
  MPI_Type_create_struct(2, lengths, offsets, members, &type);
  MPI_Type_commit(&type);
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Isend(sent, 2, type, (rank + 1) % ranks, 40 + rank, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(received, 3, type, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, statuses);
  int count = 0;
  MPI_Get_count(&statuses[1], type, &count);
  MPI_Type_free(&type);
  answer(received[0].mass + received[1].mass + received[1].kind);
  answer(statuses[1].MPI_SOURCE * 1000 + statuses[1].MPI_TAG * 10 + count);
}

/* It does not commute. */
static void keep_first(void* first, void* second, int* count, MPI_Datatype* type) {
  for (int each = 0; each < *count && *type == MPI_INT; ++each) {
    ((int*)second)[each] = ((int*)first)[each];
  }
}

static void reduce_in_halves(void) {
  MPI_Comm half;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  MPI_Op operation;
  MPI_Op_create(keep_first, 0, &operation);
  int number = 7 * rank + 1;
  MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, operation, half);
  MPI_Op_free(&operation);
  MPI_Comm_free(&half);
  answer(number);
  struct {
    double value;
    int rank;
  } best = {(rank * 3) % 4, rank};
  MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
  answer(best.value * 10 + best.rank);
}

static void shift_along_a_line(void) {
  const int periodic = 0;
  MPI_Comm line;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &line);
  int below = 0;
  int above = 0;
  MPI_Cart_shift(line, 0, 1, &below, &above);
  int number = 100 + rank;
  MPI_Status status;
  MPI_Sendrecv_replace(&number, 1, MPI_INT, above, 0, below, 0, line, &status);
  answer(status.MPI_SOURCE == MPI_PROC_NULL ? -number : number);
  MPI_Comm_set_errhandler(line, MPI_ERRORS_RETURN);
  int class = 0;
  MPI_Error_class(MPI_Send(&number, 1, MPI_INT, ranks, 0, line), &class);
  answer(class == MPI_ERR_RANK);
  MPI_Comm_free(&line);
}

static void add_in_a_window(void) {
  int* total = NULL;
  MPI_Win window;
  MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &total, &window);
  *total = rank;
  MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
  const int share = 10 * (rank + 1);
  MPI_Accumulate(&share, 1, MPI_INT, rank / 2, 0, 1, MPI_INT, MPI_SUM, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  answer(*total);
  MPI_Win_free(&window);
}

static void share_a_file(void) {
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, "numbers",
                MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 0, MPI_DOUBLE, MPI_DOUBLE, "native", MPI_INFO_NULL);
  double number = 1.0 / (rank + 1);
  MPI_File_write_at_all(file, rank, &number, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_File_sync(file);
  MPI_File_seek(file, -1 - rank, MPI_SEEK_END);
  MPI_File_read_all(file, &number, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  answer(number);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > most_ranks) {
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  if (rank == 0) {
    printf("ranks %d\n", ranks);
  }
  pass_structures();
  reduce_in_halves();
  shift_along_a_line();
  add_in_a_window();
  share_a_file();
  MPI_Finalize();
  return 0;
}
