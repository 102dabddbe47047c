/* Gives a communicator to PETSc, which adds the numbers from 1 to its size. */
#include <petscvec.h>

int main(int argc, char** argv) {
  int rank = 0;
  Vec numbers = NULL;
  PetscScalar sum = 0;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCallMPI(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
  PetscCall(VecCreateMPI(MPI_COMM_WORLD, 1, PETSC_DETERMINE, &numbers));
  PetscCall(VecSetValue(numbers, rank, rank + 1, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(numbers));
  PetscCall(VecAssemblyEnd(numbers));
  PetscCall(VecSum(numbers, &sum));
  PetscCall(PetscPrintf(MPI_COMM_WORLD, "sum %d\n", (int)PetscRealPart(sum)));
  PetscCall(VecDestroy(&numbers));
  return PetscFinalize();
}
