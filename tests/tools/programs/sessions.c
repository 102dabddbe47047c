/* Acts out its arguments in order: init, finalize, open, use, close, and tune. */
#include <string.h>

#include "expect.h"

/* Sums the ranks of a process set, and sends through the session's buffer. */
static void use(MPI_Session session) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
  int sum = rank_in(all);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, all);
  MPI_Comm_split(all, rank_in(all), 0, &own);
  MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
  MPI_Bsend(&sum, 1, MPI_INT, 0, 0, own);
  int back = 0;
  MPI_Recv(&back, 1, MPI_INT, 0, 0, own, MPI_STATUS_IGNORE);
  if (rank_in(all) == 0) {
    printf("sum %d\n", back);
  }
  MPI_Comm_free(&own);
  MPI_Comm_free(&all);
  MPI_Group_free(&group);
}

static void tune(void) {
  int index = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &index);
  MPI_T_cvar_get_index("coll", &index);
  MPI_T_cvar_handle_alloc(index, NULL, &handle, &index);
  EXPECT(MPI_T_cvar_write(handle, "^basic,shm") == MPI_SUCCESS);
}

int main(int count, char** words) {
  MPI_Session sessions[8];
  int open = 0;
  for (int index = 1; index < count; ++index) {
    if (strcmp(words[index], "init") == 0) {
      MPI_Init(NULL, NULL);
    } else if (strcmp(words[index], "finalize") == 0) {
      MPI_Finalize();
    } else if (strcmp(words[index], "open") == 0) {
      MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &sessions[open++]);
    } else if (strcmp(words[index], "close") == 0) {
      MPI_Session_finalize(&sessions[--open]);
    } else if (strcmp(words[index], "tune") == 0) {
      tune();
    } else {
      use(sessions[open - 1]);
    }
  }
  return 0;
}
