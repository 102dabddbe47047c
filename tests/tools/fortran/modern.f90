! `use mpi_f08`: typed handles, optional error codes, large counts and array sections.
program modern
  use mpi_f08
  implicit none
  integer :: rank, ranks, i, error, class
  integer, asynchronous :: sent(12), got(12)
  integer(MPI_COUNT_KIND) :: count
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: statuses(2)
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)

  sent = [(100 * rank + i, i = 1, 12)]
  got = -1
  call MPI_Irecv(got(1:12:3), 4, MPI_INTEGER, MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, requests(1))
  call MPI_Isend(sent(8:2:-2), 4, MPI_INTEGER, mod(rank + 1, ranks), 3, MPI_COMM_WORLD, requests(2))
  call MPI_Waitall(2, requests, statuses)
  if (any(got(1:12:3) /= 100 * statuses(1)%MPI_SOURCE + [8, 6, 4, 2])) error stop 'section'
  if (any(got(2:12:3) /= -1) .or. any(requests /= MPI_REQUEST_NULL)) error stop 'gaps'
  call MPI_Get_count(statuses(1), MPI_INTEGER, count)
  if (count /= 4) error stop 'large count'

  got = 1
  call MPI_Allreduce(MPI_IN_PLACE, got(2:12:2), 6, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  if (any(got(2:12:2) /= ranks) .or. any(got(1:12:2) /= 1)) error stop 'blocking section'

  call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
  call MPI_Iallreduce(sent(1:12:2), got, 6, MPI_INTEGER, MPI_SUM, MPI_COMM_SELF, requests(1), error)
  call MPI_Error_class(error, class)
  if (class /= MPI_ERR_BUFFER) error stop 'refusal'
  if (rank == 0) print '(a)', 'all is well'
  call MPI_Finalize()
end program
