! What every family's Fortran has, in whichever interface the including file has chosen. That file
! defines INTERFACE as the subroutine's name, CALLBACKS as the module's, and MODULE_NAME if any.
#ifdef F08
#define HANDLE(name) type(name)
#define STATUS(name) type(MPI_Status) :: name
#define STATUSES(name, count) type(MPI_Status) :: name(count)
#define FIELD(status, name) status%name
#define FIELD_AT(statuses, index, name) statuses(index)%name
#define NUMBER(handle) handle%MPI_VAL
#else
#define HANDLE(name) integer
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define STATUSES(name, count) integer :: name(MPI_STATUS_SIZE, count)
#define FIELD(status, name) status(name)
#define FIELD_AT(statuses, index, name) statuses(name, index)
#define NUMBER(handle) handle
#endif

module CALLBACKS
  use, intrinsic :: iso_c_binding
#ifdef MODULE_NAME
  use MODULE_NAME
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: raised = 0, deleted = 0, error, rank, ranks, next, previous
  character, target :: room(1000)
  interface
    integer(c_int) function duplicate_in_c(comm) bind(c)
      import
      integer(c_int), value :: comm
    end function
    integer(c_int) function tag_in_c(status) bind(c)
      import
      integer(c_int) :: status(*)
    end function
    subroutine wait_in_c(request) bind(c)
      import
      integer(c_int) :: request
    end subroutine
  end interface
contains
  subroutine add_state(comm, keyval, state, given, copy, wanted, code)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, code
    integer(MPI_ADDRESS_KIND) :: state, given, copy
    logical :: wanted
    copy = given + state
    wanted = keyval /= MPI_KEYVAL_INVALID
    code = MPI_SUCCESS
  end subroutine

  subroutine count_deletion(comm, keyval, given, state, code)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, code
    integer(MPI_ADDRESS_KIND) :: state, given
    deleted = deleted + 1
    code = MPI_SUCCESS
  end subroutine

  subroutine remember(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code
    if (comm == MPI_COMM_WORLD) call MPI_Error_class(code, raised, error)
  end subroutine

#ifdef F08
  subroutine larger(given_address, kept_address, count, datatype)
    type(c_ptr), value :: given_address, kept_address
    integer :: count
    type(MPI_Datatype) :: datatype
    integer, pointer :: given(:), kept(:)
    call c_f_pointer(given_address, given, [count])
    call c_f_pointer(kept_address, kept, [count])
#else
  subroutine larger(given, kept, count, datatype)
    integer :: count, datatype, given(count), kept(count)
#endif
    if (datatype /= MPI_INTEGER) error stop 'the datatype of an operation'
    kept = max(given, kept)
  end subroutine

  subroutine messages()
    HANDLE(MPI_Request) :: requests(3)
    HANDLE(MPI_Message) :: message
    STATUS(status)
    STATUSES(statuses, 3)
    integer :: which, count, grid(2, 3), other(2, 3)
    integer, volatile :: got(3)
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(got(1), 3, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &
                   requests(3), error)
    call MPI_Send([rank, 5], 2, MPI_INTEGER, next, 7, MPI_COMM_WORLD, error)
    call MPI_Waitany(3, requests, which, status, error)
    call MPI_Get_count(status, MPI_INTEGER, count, error)
    if (which /= 3 .or. count /= 2 .or. got(1) /= previous) error stop 'MPI_Waitany'
    if (FIELD(status, MPI_SOURCE) /= previous) error stop 'the source of a status'
    if (requests(3) /= MPI_REQUEST_NULL) error stop 'a finished request'
    if (tag_in_c(transfer(status, [0])) /= 7) error stop 'a status in C'
    call MPI_Barrier(MPI_COMM_WORLD, error)

    call MPI_Irecv(got(1), 1, MPI_INTEGER, previous, 8, MPI_COMM_WORLD, requests(2), error)
    call MPI_Irecv(got(2), 1, MPI_INTEGER, previous, 9, MPI_COMM_WORLD, requests(3), error)
    call MPI_Issend(ranks, 1, MPI_INTEGER, next, 9, MPI_COMM_WORLD, requests(1), error)
    call MPI_Send(rank, 1, MPI_INTEGER, next, 8, MPI_COMM_WORLD, error)
    call wait_in_c(NUMBER(requests(1)))
    if (requests(1) /= MPI_REQUEST_NULL) error stop 'a request in C'
    call MPI_Waitall(3, requests, statuses, error)
    if (FIELD_AT(statuses, 3, MPI_TAG) /= 9 .or. got(2) /= ranks) error stop 'statuses'
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, error)

    call MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, message, status, error)
    if (message /= MPI_MESSAGE_NO_PROC) error stop 'MPI_MESSAGE_NO_PROC'
    if (FIELD(status, MPI_SOURCE) /= MPI_PROC_NULL) error stop 'MPI_PROC_NULL'

    grid = rank
    other = -1
    call MPI_Sendrecv(grid(1, :), 3, MPI_INTEGER, next, 1, other(2, :), 3, MPI_INTEGER, previous, &
                      1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    if (any(other(2, :) /= previous) .or. any(other(1, :) /= -1)) error stop 'sections'
    call PMPI_Sendrecv(grid, 6, MPI_INTEGER, 0, 1, other, 6, MPI_INTEGER, 0, 1, MPI_COMM_SELF, &
                       MPI_STATUS_IGNORE, error)
    if (any(other /= rank)) error stop 'a twin'
    if (any(transfer(MPI_STATUS_IGNORE, [0]) /= 0)) error stop 'MPI_STATUS_IGNORE'
    if (any(transfer(MPI_STATUSES_IGNORE, [0]) /= 0)) error stop 'MPI_STATUSES_IGNORE'
  end subroutine

  subroutine collectives()
    HANDLE(MPI_Op) :: op
    HANDLE(MPI_Datatype) :: absolute, types(ranks)
    integer :: total, index, ones(ranks), places(ranks), got(ranks)
    integer, volatile :: shared
    integer(MPI_ADDRESS_KIND) :: address(1)
    total = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (total /= ranks * (ranks + 1) / 2) error stop 'MPI_IN_PLACE'
    call MPI_Op_create(larger, .true., op, error)
    call MPI_Allreduce(rank, total, 1, MPI_INTEGER, op, MPI_COMM_WORLD, error)
    call MPI_Op_free(op, error)
    if (total /= ranks - 1 .or. op /= MPI_OP_NULL) error stop 'an operation'

    ones = 1
    places = [(4 * index, index = 0, ranks - 1)]
    types = MPI_INTEGER
    call MPI_Alltoallw(places + rank, ones, places, types, got, ones, places, types, &
                       MPI_COMM_WORLD, error)
    if (any(got /= places / 4 + 4 * rank)) error stop 'an array of datatypes'

    call MPI_Get_address(shared, address(1), error)
    call MPI_Type_create_struct(1, ones, address, types, absolute, error)
    call MPI_Type_commit(absolute, error)
    shared = 17 + rank
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, MPI_COMM_WORLD, error)
    if (shared /= 17) error stop 'MPI_BOTTOM'
    call MPI_Type_free(absolute, error)
  end subroutine

  subroutine attributes_and_errors()
    HANDLE(MPI_Comm) :: copy
    HANDLE(MPI_Errhandler) :: handler
    integer :: own, plain
    integer(MPI_ADDRESS_KIND) :: value, state = 2, large = 2_MPI_ADDRESS_KIND**40
    logical :: found
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, error)
    if (.not. found .or. value < 32767 .or. value > huge(0)) error stop 'MPI_TAG_UB'
    call MPI_Comm_create_keyval(add_state, count_deletion, own, state, error)
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, plain, state, error)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, own, large, error)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, plain, large, error)
    NUMBER(copy) = duplicate_in_c(NUMBER(MPI_COMM_WORLD))
    call MPI_Comm_get_attr(copy, own, value, found, error)
    if (.not. found .or. value /= large + 2) error stop 'a copied attribute'
    call MPI_Comm_get_attr(copy, plain, value, found, error)
    if (.not. found .or. value /= large) error stop 'MPI_COMM_DUP_FN'
    call MPI_Comm_free(copy, error)
    if (deleted /= 1 .or. copy /= MPI_COMM_NULL) error stop 'a deleted attribute'

    call MPI_Comm_create_errhandler(remember, handler, error)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, error)
    call MPI_Send(rank, 1, MPI_INTEGER, 0, -9, MPI_COMM_WORLD, own)
    if (raised /= MPI_ERR_TAG .or. own == MPI_SUCCESS) error stop 'an error handler'
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL, error)
  end subroutine

  subroutine strings_files_and_windows()
    HANDLE(MPI_Info) :: info
    HANDLE(MPI_File) :: file
    HANDLE(MPI_Win) :: window
    character(MPI_MAX_OBJECT_NAME) :: name
    character(700) :: long = ''
    integer :: length, got
    integer, pointer :: cell
    type(c_ptr) :: memory
    integer(MPI_ADDRESS_KIND) :: address
    logical :: found
    call MPI_Comm_get_name(MPI_COMM_WORLD, name, length, error)
    if (name /= 'MPI_COMM_WORLD' .or. length /= 14) error stop 'a name'
    call MPI_Info_create(info, error)
    call MPI_Info_set(info, 'colour  ', 'deep red ', error)
    call MPI_Info_get(info, 'colour', 20, name(:20), found, error)
    if (.not. found .or. name /= 'deep red') error stop 'an info object'
#ifdef ON_WEFT
    ! Weft allows longer values than Open MPI's header does.
    call MPI_Info_set(info, 'long', repeat('x', 600), error)
    call MPI_Info_get(info, 'long', len(long), long, found, error)
    if (long /= repeat('x', 600)) error stop 'a long value'
#endif

    call MPI_File_open(MPI_COMM_WORLD, 'ranks  ', MPI_MODE_CREATE + MPI_MODE_RDWR + &
                       MPI_MODE_DELETE_ON_CLOSE, info, file, error)
    call MPI_File_write_at(file, 4_MPI_OFFSET_KIND * rank, rank, 1, MPI_INTEGER, &
                           MPI_STATUS_IGNORE, error)
    call MPI_File_read_at(file, 4_MPI_OFFSET_KIND * rank, got, 1, MPI_INTEGER, MPI_STATUS_IGNORE, &
                          error)
    call MPI_File_close(file, error)
    if (error /= MPI_SUCCESS .or. got /= rank .or. file /= MPI_FILE_NULL) error stop 'a file'

#ifdef F08
    call MPI_Win_allocate(4_MPI_ADDRESS_KIND, 4, info, MPI_COMM_WORLD, memory, window, error)
#elif defined(BEFORE_CPTR_FORMS)
    call MPI_Win_allocate(4_MPI_ADDRESS_KIND, 4, info, MPI_COMM_WORLD, address, window, error)
    memory = transfer(address, memory)
#else
    call MPI_Win_allocate_cptr(4_MPI_ADDRESS_KIND, 4, info, MPI_COMM_WORLD, memory, window, error)
#endif
    call c_f_pointer(memory, cell)
    call MPI_Win_fence(MPI_MODE_NOPRECEDE, window, error)
    call MPI_Put(rank, 1, MPI_INTEGER, next, 0_MPI_ADDRESS_KIND, 1, MPI_INTEGER, window, error)
    call MPI_Win_fence(0, window, error)
    if (cell /= previous) error stop 'a window'
    call MPI_Win_free(window, error)
  end subroutine

#ifdef MODULE_NAME
  subroutine sizes()
    integer :: bytes(3)
    call MPI_Sizeof(1.0d0, bytes(1), error)
    call MPI_Sizeof([1_2, 2_2], bytes(2), error)
    call MPI_Sizeof((1.0, 2.0), bytes(3), error)
    if (any(bytes /= [8, 2, 8])) error stop 'MPI_Sizeof'
  end subroutine
#endif

#ifdef F08
  subroutine only_in_f08()
    class(*), allocatable :: anything
    type(c_ptr) :: detached
    integer :: bytes
    allocate(anything, source=MPI_COMM_SELF)
    if (storage_size(anything) /= 32) error stop 'the size of a polymorphic handle'
    if (transfer(anything, 0) /= MPI_COMM_SELF%MPI_VAL) error stop 'a polymorphic handle'
    call MPI_Buffer_attach(room, size(room))
    call MPI_Buffer_detach(detached, bytes)
    if (.not. c_associated(detached, c_loc(room))) error stop 'a detached buffer'
  end subroutine

  subroutine large_counts_and_kept_sections()
#ifdef HAS_DESCRIPTORS
    integer, asynchronous :: sent(6), got(9)
    integer(MPI_COUNT_KIND) :: count
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    sent = [1, 2, 3, 4, 5, 6]
    got = 0
    call MPI_Irecv(got(1:9:3), 3_MPI_COUNT_KIND, MPI_INTEGER, previous, 2, MPI_COMM_WORLD, request)
    call MPI_Send(sent(2:6:2), 3, MPI_INTEGER, next, 2, MPI_COMM_WORLD)
    call MPI_Wait(request, status)
    call MPI_Get_count(status, MPI_INTEGER, count)
    if (count /= 3 .or. any(got /= [2, 0, 0, 4, 0, 0, 6, 0, 0])) error stop 'a kept section'
#endif
  end subroutine
#endif

  subroutine INTERFACE() bind(c)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    next = mod(rank + 1, ranks)
    previous = mod(rank + ranks - 1, ranks)
    call messages()
    call collectives()
    call attributes_and_errors()
    call strings_files_and_windows()
#ifdef MODULE_NAME
    call sizes()
#endif
#ifdef F08
    call only_in_f08()
    call large_counts_and_kept_sections()
#endif
    if (MPI_Wtime() < 0 .or. MPI_Wtick() <= 0) error stop 'the clock'
  end subroutine
end module
