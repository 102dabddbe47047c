! Run with fault tolerance on. The last rank dies, and the others check what each failing call leaves
! behind. It is written as for Open MPI, or with LIKE_MPICH as for MPICH, whose Fortran has fewer
! calls, no names for the classes, and a LOGICAL flag.
#ifdef F08
#define HANDLE(name) type(name)
#define ERROR_AT(index) statuses(index)%MPI_ERROR
#else
#define HANDLE(name) integer
#define ERROR_AT(index) statuses(MPI_ERROR, index)
#endif
#define EXPECT(condition) if (.not. (condition)) error stop __LINE__

program recovery
#ifdef MODULE_NAME
  use MODULE_NAME
#ifndef LIKE_MPICH
  use EXTENSION_NAME
#endif
  implicit none
#else
  implicit none
  include 'mpif.h'
#ifndef LIKE_MPICH
  include 'mpif-ext.h'
#endif
#endif
#ifdef LIKE_MPICH
  integer, parameter :: MPIX_ERR_PROC_FAILED = 101, MPIX_ERR_PROC_FAILED_PENDING = 102
  integer, parameter :: MPIX_ERR_REVOKED = 103
#endif
  HANDLE(MPI_Comm) :: copies(3)
  HANDLE(MPI_Win) :: window
  HANDLE(MPI_File) :: file
  integer :: error, rank, victim, each, cell(1)

  call MPI_Init(error)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, victim, error)
  victim = victim - 1
  do each = 1, size(copies)
    call MPI_Comm_dup(MPI_COMM_WORLD, copies(each), error)
  end do
  call MPI_Win_create(cell, 4_MPI_ADDRESS_KIND, 1, MPI_INFO_NULL, MPI_COMM_WORLD, window, error)
  call MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN, error)
  call MPI_File_open(MPI_COMM_WORLD, 'shared', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, &
                     file, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  if (rank == victim) call kill(getpid(), 9)

  call check_requests(copies(1))
  call check_agreement(copies(2))
  call check_shrinking(copies(3))
  call MPI_Win_free(window, error)
  EXPECT(window == MPI_WIN_NULL)
  call MPI_File_close(file, error)
  EXPECT(file == MPI_FILE_NULL)
  call MPI_Comm_disconnect(copies(1), error)
  EXPECT(copies(1) == MPI_COMM_NULL)
  print '(a)', 'survived'
  call MPI_Finalize(error)

contains
  integer function class_of(code) result(found)
    integer :: code, ignored
    call MPI_Error_class(code, found, ignored)
  end function

  subroutine check_requests(comm)
    HANDLE(MPI_Comm) :: comm
    HANDLE(MPI_Request) :: requests(3), wildcard
    HANDLE(MPI_Group) :: group
#ifdef F08
    type(MPI_Status) :: statuses(3)
#else
    integer :: statuses(MPI_STATUS_SIZE, 3)
#endif
    integer :: index, members
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(cell, 0, MPI_INTEGER, MPI_ANY_SOURCE, 1, comm, requests(2), error)
    wildcard = requests(2)
    call MPI_Waitany(3, requests, index, MPI_STATUS_IGNORE, error)
    EXPECT(class_of(error) == MPIX_ERR_PROC_FAILED_PENDING .and. index == 2)

    call MPI_Irecv(cell, 0, MPI_INTEGER, victim, 0, comm, requests(1), error)
    call MPI_Irecv(cell, 0, MPI_INTEGER, rank, 2, comm, requests(3), error)
    call MPI_Waitall(3, requests, statuses, error)
    EXPECT(class_of(error) == MPI_ERR_IN_STATUS)
    EXPECT(class_of(ERROR_AT(1)) == MPIX_ERR_PROC_FAILED)
    EXPECT(class_of(ERROR_AT(2)) == MPIX_ERR_PROC_FAILED_PENDING)
    EXPECT(class_of(ERROR_AT(3)) == MPI_ERR_PENDING)
    EXPECT(requests(1) == MPI_REQUEST_NULL .and. requests(2) == wildcard)

    call MPIX_Comm_failure_ack(comm, error)
    call MPIX_Comm_failure_get_acked(comm, group, error)
    call MPI_Group_size(group, members, error)
    EXPECT(members == 1)
    call MPI_Send(cell, 0, MPI_INTEGER, rank, 1, comm, error)
    call MPI_Send(cell, 0, MPI_INTEGER, rank, 2, comm, error)
    call MPI_Waitall(3, requests, statuses, error)
    EXPECT(error == MPI_SUCCESS .and. requests(2) == MPI_REQUEST_NULL)
  end subroutine

#ifdef LIKE_MPICH
  subroutine check_agreement(comm)
    HANDLE(MPI_Comm) :: comm
    logical, volatile :: flag
    flag = rank /= 0
    call MPIX_Comm_agree(comm, flag, error)
    EXPECT(class_of(error) == MPIX_ERR_PROC_FAILED .and. .not. flag)
    call MPIX_Comm_failure_ack(comm, error)
    flag = .true.
    call MPIX_Comm_agree(comm, flag, error)
    EXPECT(error == MPI_SUCCESS .and. flag)
  end subroutine
#else
  subroutine check_agreement(comm)
    HANDLE(MPI_Comm) :: comm
    HANDLE(MPI_Request) :: request
    HANDLE(MPI_Group) :: group
    integer, asynchronous :: flag
    integer :: count
    integer(MPI_ADDRESS_KIND) :: is_on
    logical :: found
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_FT, is_on, found, error)
    EXPECT(found .and. is_on == 1 .and. MPI_ERR_REVOKED == MPIX_ERR_REVOKED)
    flag = not(2**rank)
    call MPIX_Comm_agree(comm, flag, error)
    EXPECT(class_of(error) == MPIX_ERR_PROC_FAILED .and. flag == -2**victim)
    call MPIX_Comm_get_failed(comm, group, error)
    call MPI_Group_size(group, count, error)
    EXPECT(count == 1)
    call MPIX_Comm_ack_failed(comm, 5, count, error)
    EXPECT(count == 1)
    flag = not(2**rank)
    call MPIX_Comm_iagree(comm, flag, request, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    EXPECT(error == MPI_SUCCESS .and. flag == -2**victim)
  end subroutine
#endif

  subroutine check_shrinking(comm)
    HANDLE(MPI_Comm) :: comm, made
    integer :: members
#ifdef F08
    integer :: revoked
#else
    logical :: revoked
#endif
    if (rank == 0) call MPIX_Comm_revoke(comm, error)
    call MPI_Recv(cell, 0, MPI_INTEGER, 0, 0, comm, MPI_STATUS_IGNORE, error)
    EXPECT(class_of(error) == MPIX_ERR_REVOKED)
#ifndef LIKE_MPICH
    call MPIX_Comm_is_revoked(comm, revoked, error)
    EXPECT(transfer(revoked, 0) == 1)
#endif
    call MPIX_Comm_shrink(comm, made, error)
    call MPI_Comm_size(made, members, error)
    EXPECT(members == victim)
  end subroutine
end program
