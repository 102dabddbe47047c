// Leaks twice, and has suppressions of its own for one of the leaks.
#include <mpi.h>

extern "C" const char* __lsan_default_suppressions() {
  return "leak:lose_knowingly";
}

static void lose_knowingly() {
  MPI_Bcast(new char[111](), 111, MPI_CHAR, 0, MPI_COMM_WORLD);
}

static int lose_in_callback(MPI_Comm /*comm*/, int /*key*/, void* /*value*/, void* /*state*/) {
  return *new char[222]();
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  lose_knowingly();
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, lose_in_callback, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  MPI_Finalize();
}
