! Fixed form with mpif.h: sentinels, statuses, strings, logicals and callbacks.
      program included
      implicit none
      include 'mpif.h'
      integer rank, ranks, error, total, op, info, length, which, got
      integer status(MPI_STATUS_SIZE), requests(2), grid, places(1)
      integer sizes(1)
      logical flag, periodic(1)
      character*(MPI_MAX_OBJECT_NAME) name
      character*10 value
      external larger
      call MPI_Init(error)
      call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
      call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)

      total = rank + 1
      call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM,
     &                   MPI_COMM_WORLD, error)
      if (total .ne. ranks * (ranks + 1) / 2) error stop 'in place'

      call MPI_Op_create(larger, .true., op, error)
      call MPI_Allreduce(rank, total, 1, MPI_INTEGER, op,
     &                   MPI_COMM_WORLD, error)
      if (total .ne. ranks - 1) error stop 'operation'

      requests(1) = MPI_REQUEST_NULL
      call MPI_Irecv(got, 1, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG,
     &               MPI_COMM_WORLD, requests(2), error)
      call MPI_Send(rank, 1, MPI_INTEGER, mod(rank + 1, ranks), 7,
     &              MPI_COMM_WORLD, error)
      call MPI_Waitany(2, requests, which, status, error)
      if (which .ne. 2 .or. status(MPI_TAG) .ne. 7) error stop 'index'
      if (status(MPI_SOURCE) .ne. got) error stop 'source'
      if (requests(2) .ne. MPI_REQUEST_NULL) error stop 'request'

      call MPI_Comm_get_name(MPI_COMM_WORLD, name, length, error)
      if (name .ne. 'MPI_COMM_WORLD' .or. length .ne. 14) then
        error stop 'name'
      end if
      call MPI_Info_create(info, error)
      call MPI_Info_set(info, ' colour  ', ' deep red ', error)
      call MPI_Info_get(info, 'colour', 10, value, flag, error)
      if (.not. flag .or. value .ne. 'deep red') error stop 'info'

      sizes(1) = ranks
      periodic(1) = .true.
      call MPI_Cart_create(MPI_COMM_WORLD, 1, sizes, periodic, .false.,
     &                     grid, error)
      periodic(1) = .false.
      call MPI_Cart_get(grid, 1, sizes, periodic, places, error)
      if (.not. periodic(1)) error stop 'logical'

      call MPI_Type_hvector(3, 1, 8, MPI_INTEGER, got, error)
      call MPI_Type_extent(got, length, error)
      if (length .ne. 20) error stop 'calls of MPI 1'
      if (rank .eq. 0) print '(a)', 'all is well'
      call MPI_Finalize(error)
      end

      subroutine larger(given, kept, count, datatype)
      implicit none
      include 'mpif.h'
      integer count, datatype, given(count), kept(count)
      if (datatype .ne. MPI_INTEGER) error stop 'datatype'
      kept = max(given, kept)
      end
