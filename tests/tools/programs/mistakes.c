/* Makes the mistake that its argument names on its last rank, and prints "survived" and the error's
 * class if the call returns. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static int freed_datatype(void) {
  MPI_Datatype type;
  MPI_Type_dup(MPI_INT, &type);
  MPI_Datatype stale = type;
  MPI_Type_free(&type);
  return MPI_Sendrecv(NULL, 0, MPI_INT, 0, 0, NULL, 0, stale, 0, 0, MPI_COMM_SELF, NULL);
}

static int own_error(void) {
  int error_class;
  MPI_Add_error_class(&error_class);
  MPI_Add_error_string(error_class, "the mesh is tangled");
  return MPI_Comm_call_errhandler(MPI_COMM_WORLD, error_class);
}

static int make_mistake(const char* name) {
  int value = 0;
  if (strcmp(name, "aborting") == 0) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ABORT);
    return MPI_Send(&value, 1, MPI_INT, 0, -7, MPI_COMM_WORLD);
  }
  if (strcmp(name, "no_object") == 0) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    return MPI_Type_size(MPI_DATATYPE_NULL, &value);
  }
  if (strcmp(name, "wrong_kind") == 0) {
    return MPI_Barrier((MPI_Comm)MPI_INT);
  }
  if (strcmp(name, "freed") == 0) {
    return freed_datatype();
  }
  if (strcmp(name, "own") == 0) {
    return own_error();
  }
  return MPI_Send(&value, 1, MPI_INT, 5, 0, MPI_COMM_WORLD);
}

static void report(int code) {
  int error_class = 0;
  MPI_Error_class(code, &error_class);
  printf("survived %d\n", error_class);
}

int main(int argc, char** argv) {
  const char* name = argv[1];
  int rank = 0;
  int ranks = 0;
  if (strcmp(name, "before") == 0) {
    report(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (rank == ranks - 1 && strcmp(name, "before") != 0 && strcmp(name, "after") != 0) {
    report(make_mistake(name));
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  if (strcmp(name, "after") == 0) {
    report(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
  }
  return 0;
}
