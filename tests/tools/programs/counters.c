/* counters NAME...: makes 20 barriers and a broadcast of 100 bytes on a duplicate of the world, and
 * frees it. Rank 0 prints each variable's class, and its value before and after the free. */
#include "expect.h"

enum { MOST = 8 };

int main(int count, char** words) {
  const int classes[] = {MPI_T_PVAR_CLASS_COUNTER, MPI_T_PVAR_CLASS_AGGREGATE,
                         MPI_T_PVAR_CLASS_LEVEL};
  const char* class_names[] = {"counter", "aggregate", "level"};
  int number = 0;
  int kinds[MOST] = {0};
  MPI_T_pvar_handle meters[MOST];
  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &number);
  MPI_T_pvar_session_create(&session);
  EXPECT(count <= MOST);
  for (int index = 1; index < count; ++index) {
    while (MPI_T_pvar_get_index(words[index], classes[kinds[index]], &number) != MPI_SUCCESS) {
      EXPECT(++kinds[index] < 3);
    }
    MPI_T_pvar_handle_alloc(session, number, NULL, &meters[index], &number);
  }

  MPI_Init(&count, &words);
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
  for (int round = 0; round < 20; ++round) {
    MPI_Barrier(copy);
  }
  char data[100] = {0};
  MPI_Bcast(data, sizeof data, MPI_CHAR, 0, copy);
  unsigned long long before[MOST] = {0};
  for (int index = 1; index < count; ++index) {
    MPI_T_pvar_read(session, meters[index], &before[index]);
  }
  MPI_Comm_free(&copy);
  for (int index = 1; index < count && rank_in(MPI_COMM_WORLD) == 0; ++index) {
    unsigned long long after = 0;
    MPI_T_pvar_read(session, meters[index], &after);
    printf("%s %llu %llu\n", class_names[kinds[index]], before[index], after);
  }
  return MPI_Finalize();
}
