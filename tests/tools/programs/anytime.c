/* Uses info objects and error codes from several threads, before MPI_Init and after MPI_Finalize,
 * and prints how many results were wrong. */
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { thread_count = 4, rounds = 2000 };
static atomic_int wrong;

static void* work(void* name) {
  for (int round = 0; round < rounds; ++round) {
    MPI_Info info;
    char text[MPI_MAX_ERROR_STRING];
    int size = sizeof text;
    int found = 0;
    MPI_Info_create(&info);
    MPI_Info_set(info, "name", name);
    MPI_Info_get_string(info, "name", &size, text, &found);
    MPI_Info_free(&info);
    wrong += !found || strcmp(text, name) != 0;

    int error_class = 0;
    MPI_Add_error_class(&error_class);
    MPI_Add_error_string(error_class, name);
    MPI_Error_string(error_class, text, &size);
    MPI_Remove_error_class(error_class);
    wrong += strcmp(text, name) != 0;
  }
  return NULL;
}

static void run_threads(void) {
  char* names[thread_count] = {"ash", "birch", "cedar", "damson"};
  pthread_t threads[thread_count];
  for (int index = 0; index < thread_count; ++index) {
    pthread_create(&threads[index], NULL, work, names[index]);
  }
  for (int index = 0; index < thread_count; ++index) {
    pthread_join(threads[index], NULL);
  }
}

int main(void) {
  run_threads();
  MPI_Init(NULL, NULL);
  MPI_Finalize();
  run_threads();
  printf("%d wrong\n", wrong);
  return 0;
}
