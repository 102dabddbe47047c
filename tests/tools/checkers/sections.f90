! Two ranks exchange array sections. With an argument, rank 1's array is too short for its message.
program sections
  use mpi_f08
  implicit none
  integer, parameter :: n = 100000
  integer, allocatable :: whole(:), spaced(:)
  integer :: rank, i

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  allocate(whole(n - rank * command_argument_count()), spaced(2 * n))
  if (rank == 0) then
    whole = [(i, i = 1, n)]
    call MPI_Send(whole, n, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
    spaced(::2) = whole
  else
    call MPI_Recv(whole, n, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end if
  call MPI_Bcast(spaced(::2), n, MPI_INTEGER, 0, MPI_COMM_WORLD)
  if (any(spaced(::2) /= whole)) error stop 'wrong values'
  deallocate(whole, spaced)
  call MPI_Finalize()
end program
