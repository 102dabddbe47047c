! Gives a communicator to ScaLAPACK, which adds the numbers from 1 to its size.
program scalapack_sum
  use mpi
  implicit none
  integer :: rank, size, error, grid, number(1)
  integer, external :: sys2blacs_handle
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, size, error)
  grid = sys2blacs_handle(MPI_COMM_WORLD)
  call blacs_gridinit(grid, 'R', 1, size)
  number = rank + 1
  call igsum2d(grid, 'A', ' ', 1, 1, number, 1, -1, -1)
  if (rank == 0) print '(a, i0)', 'sum ', number
  call blacs_exit(1)
  call MPI_Finalize(error)
end program
