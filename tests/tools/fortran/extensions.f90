! An extension that Weft lacks raises an error on its communicator.
program extensions
  implicit none
  include 'mpif.h'
  integer :: error, class, flag
  call MPI_Init(error)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, error)
  call MPIX_Comm_get_stream(MPI_COMM_WORLD, 0, flag, error)
  call MPI_Error_class(error, class, flag)
  if (class == MPI_ERR_UNSUPPORTED_OPERATION) print '(a)', 'refused'
  flush(6)
  call MPIX_Threadcomm_start(MPI_COMM_SELF, error)
end program
