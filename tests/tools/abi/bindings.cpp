// Uses the C++ bindings that MPI 3.0 removed. They stay in the other library's own file.
#include <mpi.h>

#include <cstdio>

int main(int argc, char** argv) {
  MPI::Init(argc, argv);
  MPI::Intracomm copy = MPI::COMM_WORLD.Dup();
  const int rank = copy.Get_rank();
  int sum = 0;
  copy.Allreduce(&rank, &sum, 1, MPI::INT, MPI::SUM);
  std::printf("%d\n", sum);
  copy.Free();
  MPI::Finalize();
}
