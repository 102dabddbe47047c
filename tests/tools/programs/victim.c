/* victim SCENE: uses a component that makes a mistake.
 *   send   rank 0 sends by two persistent requests, and unmaps each buffer before its request goes
 *   read   reads 16 bytes in turns with and without blocking, and prints each error */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "expect.h"

enum { length = 1 << 20 };

static void send_and_unmap(void) {
  void* buffer = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank_in(MPI_COMM_WORLD) == 0) {
    MPI_Send_init(buffer, length, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
  } else {
    MPI_Recv_init(buffer, length, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
  }
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  munmap(buffer, length);
  MPI_Request_free(&request);
}

static void read_in_turns(const char* path) {
  MPI_File file = MPI_FILE_NULL;
  EXPECT(MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file) == MPI_SUCCESS);
  for (int turn = 0; turn < 4; ++turn) {
    char data[16];
    MPI_Request request = MPI_REQUEST_NULL;
    const int code = turn % 2 == 0
                         ? MPI_File_read_at(file, 0, data, sizeof data, MPI_BYTE, MPI_STATUS_IGNORE)
                         : MPI_File_iread_at(file, 0, data, sizeof data, MPI_BYTE, &request);
    char text[MPI_MAX_ERROR_STRING];
    int used = 0;
    MPI_Error_string(code, text, &used);
    puts(text);
  }
  MPI_File_close(&file);
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  if (strcmp(words[1], "send") == 0) {
    send_and_unmap();
    send_and_unmap();
  } else {
    read_in_turns(words[0]);
  }
  return MPI_Finalize();
}
