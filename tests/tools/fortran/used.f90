! `use mpi`: attributes, error handlers, and handles that pass to C and back.
module callbacks
  use mpi
  implicit none
  integer :: raised = 0
contains
  subroutine add_state(comm, keyval, state, given, copy, wanted, error)
    integer :: comm, keyval, error
    integer(MPI_ADDRESS_KIND) :: state, given, copy
    logical :: wanted
    copy = given + state
    wanted = comm == MPI_COMM_WORLD .and. keyval /= MPI_KEYVAL_INVALID
    error = MPI_SUCCESS
  end subroutine

  subroutine remember(comm, code)
    integer :: comm, code, error
    if (comm == MPI_COMM_WORLD) call MPI_Error_class(code, raised, error)
  end subroutine
end module

program used
  use callbacks
  implicit none
  interface
    integer(c_int) function duplicate_in_c(comm) bind(c)
      use, intrinsic :: iso_c_binding, only: c_int
      integer(c_int), value :: comm
    end function
  end interface
  integer :: error, rank, keyval, copy, handler, bytes
  integer(MPI_ADDRESS_KIND) :: value, state = 2
  logical :: found
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)

  call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, error)
  if (.not. found .or. value < 32767 .or. value > huge(0)) error stop 'predefined attribute'
  call MPI_Comm_create_keyval(add_state, MPI_COMM_NULL_DELETE_FN, keyval, state, error)
  call MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, 2_MPI_ADDRESS_KIND**40, error)
  copy = duplicate_in_c(MPI_COMM_WORLD)
  call MPI_Comm_get_attr(copy, keyval, value, found, error)
  if (.not. found .or. value /= 2_MPI_ADDRESS_KIND**40 + 2) error stop 'copied attribute'

  call MPI_Comm_create_errhandler(remember, handler, error)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, error)
  call MPI_Send(rank, 1, MPI_INTEGER, 1000, 0, MPI_COMM_WORLD, error)
  if (raised /= MPI_ERR_RANK .or. error == MPI_SUCCESS) error stop 'handler'

  call MPI_Sizeof(1.0d0, bytes, error)
  if (bytes /= 8) error stop 'sizeof'
  if (rank == 0) print '(a)', 'all is well'
  call MPI_Finalize(error)
end program
