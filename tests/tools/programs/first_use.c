/* first_use ENTRY: makes the least call that reaches this entry of a component. */
#include <string.h>

#include "expect.h"

int main(int count, char** words) {
  MPI_Init(&count, &words);
  if (strcmp(words[1], "plan") == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else if (strcmp(words[1], "open") == 0) {
    MPI_File file = MPI_FILE_NULL;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, words[0], MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
  } else if (strcmp(words[1], "create") == 0) {
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  } else if (strcmp(words[1], "open_port") == 0) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Open_port(MPI_INFO_NULL, port);
  } else if (strcmp(words[1], "join") == 0) {
    MPI_Comm joined = MPI_COMM_NULL;
    MPI_Comm_join(0, &joined);
  } else if (strcmp(words[1], "compile") == 0) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(3, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
  } else {
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
