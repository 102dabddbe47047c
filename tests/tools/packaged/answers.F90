! A little of each chapter of MPI, through the module that MODULE names, or through mpif.h. Rank 0
! prints every result.
#ifdef F08
#define HANDLE(kind) type(kind)
#define STATUS type(MPI_Status) :: status
#define FIELD(name) status%name
#else
#define HANDLE(kind) integer
#define STATUS integer :: status(MPI_STATUS_SIZE)
#define FIELD(name) status(name)
#endif

program answers
#ifdef MODULE
  use MODULE
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: rank, ranks, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  if (rank == 0) print '(a, i0)', 'ranks ', ranks
  call pass_a_row
  call reduce_in_halves
  call shift_along_a_line
  call add_in_a_window
  call share_a_file
  call MPI_Finalize(error)

contains

  subroutine answer(own)
    integer :: own, all(ranks)
    call MPI_Gather(own, 1, MPI_INTEGER, all, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, error)
    if (rank == 0) print '(a, *(1x, i0))', 'answer', all
  end subroutine

  subroutine pass_a_row
    integer, asynchronous :: row(4)
    integer :: table(2, 3), count, each
    HANDLE(MPI_Datatype) :: strided
    HANDLE(MPI_Request) :: request
    STATUS
    table = reshape([(each * (rank + 1), each = 1, 6)], [2, 3])
    call MPI_Type_vector(3, 1, 2, MPI_INTEGER, strided, error)
    call MPI_Type_commit(strided, error)
    call MPI_Irecv(row, 4, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, request, error)
    call MPI_Send(table, 1, strided, mod(rank + 1, ranks), 40 + rank, MPI_COMM_WORLD, error)
    call MPI_Wait(request, status, error)
    call MPI_Get_count(status, MPI_INTEGER, count, error)
    call MPI_Type_free(strided, error)
    call answer(sum(row(:count)))
    call answer(FIELD(MPI_SOURCE) * 1000 + FIELD(MPI_TAG) * 10 + count)
  end subroutine

  subroutine reduce_in_halves
    HANDLE(MPI_Comm) :: half
    complex(kind(1d0)) :: number
    character(len=MPI_MAX_OBJECT_NAME) :: name
    integer :: length
    call MPI_Comm_split(MPI_COMM_WORLD, mod(rank, 2), -rank, half, error)
    number = cmplx(rank + 1, 2, kind(1d0))
    call MPI_Allreduce(MPI_IN_PLACE, number, 1, MPI_DOUBLE_COMPLEX, MPI_PROD, half, error)
    call answer(nint(100 * real(number) + aimag(number)))
    call MPI_Comm_set_name(half, 'a half  ', error)
    call MPI_Comm_get_name(half, name, length, error)
    call answer(merge(length, -1, name == 'a half'))
    call MPI_Comm_free(half, error)
  end subroutine

  subroutine shift_along_a_line
    HANDLE(MPI_Comm) :: line
    integer :: below, above, number
    integer(MPI_ADDRESS_KIND) :: last_tag
    logical :: found
    call MPI_Cart_create(MPI_COMM_WORLD, 1, [ranks], [.false.], .false., line, error)
    call MPI_Cart_shift(line, 0, 1, below, above, error)
    number = 100 + rank
    call MPI_Sendrecv_replace(number, 1, MPI_INTEGER, above, 0, below, 0, line, &
                              MPI_STATUS_IGNORE, error)
    call answer(merge(-number, number, below == MPI_PROC_NULL))
    call MPI_Comm_free(line, error)
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, last_tag, found, error)
    call answer(merge(1, 0, found .and. last_tag >= 32767 .and. last_tag <= huge(1)))
  end subroutine

  subroutine add_in_a_window
    HANDLE(MPI_Win) :: window
    ! MPICH 4.0 misplaces a window that is not aligned as the heap is.
    integer, allocatable, volatile :: total
    integer, volatile :: share
    total = rank
    share = 10 * (rank + 1)
    call MPI_Win_create(total, 4_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, error)
    call MPI_Win_fence(MPI_MODE_NOPRECEDE, window, error)
    call MPI_Accumulate(share, 1, MPI_INTEGER, rank / 2, 0_MPI_ADDRESS_KIND, 1, MPI_INTEGER, &
                        MPI_SUM, window, error)
    call MPI_Win_fence(MPI_MODE_NOSUCCEED, window, error)
    call MPI_Win_free(window, error)
    call answer(total)
  end subroutine

  subroutine share_a_file
    HANDLE(MPI_File) :: file
    integer :: number
    call MPI_File_open(MPI_COMM_WORLD, 'numbers', MPI_MODE_CREATE + MPI_MODE_WRONLY, &
                       MPI_INFO_NULL, file, error)
    number = (rank + 2)**2
    call MPI_File_write_at_all(file, int(4 * rank, MPI_OFFSET_KIND), number, 1, MPI_INTEGER, &
                               MPI_STATUS_IGNORE, error)
    call MPI_File_close(file, error)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call MPI_File_open(MPI_COMM_WORLD, 'numbers', MPI_MODE_RDONLY + MPI_MODE_DELETE_ON_CLOSE, &
                       MPI_INFO_NULL, file, error)
    call MPI_File_read_at_all(file, int(4 * (ranks - 1 - rank), MPI_OFFSET_KIND), number, 1, &
                              MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_close(file, error)
    call answer(number)
  end subroutine

end program
