/* traffic BTL...: rank 0 sends 1,000 bytes, and prints how many each btl has carried.
 * traffic file: opens a file. */
#include <string.h>

#include "expect.h"

int main(int count, char** words) {
  MPI_Init(&count, &words);
  if (strcmp(words[1], "file") == 0) {
    MPI_File file = MPI_FILE_NULL;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, words[0], MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    return MPI_Finalize();
  }
  int number = 0;
  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
  MPI_T_pvar_handle meters[8];
  MPI_T_init_thread(MPI_THREAD_SINGLE, &number);
  MPI_T_pvar_session_create(&session);
  for (int index = 1; index < count; ++index) {
    char name[64];
    snprintf(name, sizeof name, "btl_%s_sent_bytes", words[index]);
    EXPECT(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_AGGREGATE, &number) == MPI_SUCCESS);
    MPI_T_pvar_handle_alloc(session, number, NULL, &meters[index], &number);
  }
  MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
  char data[1000] = {0};
  if (rank_in(MPI_COMM_WORLD) == 1) {
    MPI_Recv(data, sizeof data, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
  }
  MPI_Send(data, sizeof data, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
  for (int index = 1; index < count; ++index) {
    unsigned long long bytes = 0;
    MPI_T_pvar_read(session, meters[index], &bytes);
    printf("%s %llu\n", words[index], bytes);
  }
  return MPI_Finalize();
}
