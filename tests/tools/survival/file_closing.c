/* file_closing VICTIM
 * The victim dies with a temporary file open. The others go on with its shared pointer, and close
 * it. */
#include "survival.h"

int main(int argc, char** argv) {
  const int victim = (int)strtol(argv[1], NULL, 10);
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  const int rank = rank_in(MPI_COMM_WORLD);
  MPI_File file = MPI_FILE_NULL;
  EXPECT(MPI_File_open(MPI_COMM_WORLD, "temporary",
                       MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                       &file) == MPI_SUCCESS);
  if (rank == victim) {
    die();
  }
  await_failures(MPI_COMM_WORLD, 1);
  MPI_Comm survivors = MPI_COMM_NULL;
  EXPECT(MPIX_Comm_shrink(MPI_COMM_WORLD, &survivors) == MPI_SUCCESS);
  EXPECT(class_of(MPI_File_set_size(file, 0)) == MPIX_ERR_PROC_FAILED);
  EXPECT(MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  MPI_Barrier(survivors);

  int sum = 0;
  for (int place = 0; place < size_of(survivors); ++place) {
    int written = -1;
    EXPECT(MPI_File_read_at(file, place * (MPI_Offset)sizeof written, &written, 1, MPI_INT,
                            MPI_STATUS_IGNORE) == MPI_SUCCESS);
    sum += written;
  }
  EXPECT(sum + victim == size_of(survivors) * (size_of(survivors) + 1) / 2);
  EXPECT(class_of(MPI_File_close(&file)) == MPIX_ERR_PROC_FAILED && file == MPI_FILE_NULL);
  MPI_Barrier(survivors);
  EXPECT(access("temporary", F_OK) != 0);
  MPI_Comm_free(&survivors);
  return MPI_Finalize();
}
