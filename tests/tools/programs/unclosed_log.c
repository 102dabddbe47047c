/* Rank 0 finalizes with a file open, and the others then append to it at the shared pointer. */
#include <unistd.h>

#include "expect.h"

int main(int count, char** words) {
  MPI_Init(&count, &words);
  MPI_File file = MPI_FILE_NULL;
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_WORLD, "log", MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
  if (rank_in(MPI_COMM_WORLD) != 0) {
    usleep(200000);
  }
  const char letter = (char)('a' + rank_in(MPI_COMM_WORLD));
  MPI_File_write_shared(file, &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
