/* The ranks write the numbers from 0 up, interleaved, to the file "numbers", half of them without
 * blocking. Each reads all back, and the file is deleted as it is closed. */
#include <unistd.h>

#include "expect.h"

enum { EACH = 64 };

int main(int count, char** words) {
  MPI_Init(&count, &words);
  const int rank = rank_in(MPI_COMM_WORLD);
  const int ranks = size_of(MPI_COMM_WORLD);
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "cb_nodes", "1");
  MPI_File file = MPI_FILE_NULL;
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_WORLD, "numbers",
                MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, hints, &file);
  MPI_Datatype stride = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, ranks * (MPI_Aint)sizeof(int), &stride);
  MPI_Type_commit(&stride);
  MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, stride, "native", hints);
  int own[EACH];
  for (int index = 0; index < EACH; ++index) {
    own[index] = index * ranks + rank;
  }
  MPI_File_write_all(file, own, EACH / 2, MPI_INT, MPI_STATUS_IGNORE);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_File_iwrite(file, own + EACH / 2, EACH / 2, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  for (int index = 0; index < EACH * ranks; ++index) {
    int number = -1;
    MPI_File_read(file, &number, 1, MPI_INT, MPI_STATUS_IGNORE);
    EXPECT(number == index);
  }
  MPI_File_close(&file);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT(access("numbers", F_OK) != 0);
  MPI_Type_free(&stride);
  MPI_Info_free(&hints);
  return MPI_Finalize();
}
