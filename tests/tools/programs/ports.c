/* Acts out its arguments in order, for tests of separate jobs that meet. Errors are printed. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "expect.h"

static char port[MPI_MAX_PORT_NAME];
static MPI_Info hints = MPI_INFO_NULL;
static MPI_Comm other = MPI_COMM_NULL;

static void save_port(const char* path) {
  FILE* file = fopen("unfinished", "w");
  fprintf(file, "%s\n", port);
  fclose(file);
  rename("unfinished", path);
}

static void load_port(const char* path) {
  FILE* file = NULL;
  while ((file = fopen(path, "r")) == NULL) {
    usleep(1000);
  }
  EXPECT(fgets(port, sizeof port, file) != NULL);
  fclose(file);
}

static int act_at_root(const char* verb, const char* word) {
  if (strcmp(verb, "open") == 0) {
    return MPI_Open_port(MPI_INFO_NULL, port);
  }
  if (strcmp(verb, "close") == 0) {
    return MPI_Close_port(port);
  }
  if (strcmp(verb, "publish") == 0) {
    return MPI_Publish_name(word, MPI_INFO_NULL, port);
  }
  if (strcmp(verb, "unpublish") == 0) {
    return MPI_Unpublish_name(word, MPI_INFO_NULL, port);
  }
  if (strcmp(verb, "lookup") == 0) {
    return MPI_Lookup_name(word, MPI_INFO_NULL, port);
  }
  if (strcmp(verb, "timeout") == 0) {
    MPI_Info_create(&hints);
    return MPI_Info_set(hints, "timeout", word);
  }
  strcmp(verb, "save") == 0 ? save_port(word) : load_port(word);
  return MPI_SUCCESS;
}

static int act(const char* verb, const char* word) {
  const int is_root = rank_in(MPI_COMM_WORLD) == 0;
  if (strcmp(verb, "accept") == 0 || strcmp(verb, "connect") == 0) {
    const int accepts = verb[0] == 'a';
    const int code = (accepts ? MPI_Comm_accept : MPI_Comm_connect)(is_root ? port : NULL, hints, 0,
                                                                    MPI_COMM_WORLD, &other);
    const int size = code == MPI_SUCCESS ? merge_and_use(other, !accepts) : 0;
    if (is_root && size > 0) {
      printf("met as %d\n", size);
    }
    return is_root ? code : MPI_SUCCESS;
  }
  if (strcmp(verb, "join") == 0) {
    const int code = MPI_Comm_join(atoi(word), &other);
    return code != MPI_SUCCESS ? code : MPI_Barrier(other);
  }
  if (strcmp(verb, "disconnect") == 0) {
    return MPI_Comm_disconnect(&other);
  }
  if (strcmp(verb, "barrier") == 0) {
    return MPI_Barrier(other);
  }
  if (strcmp(verb, "vanish") == 0) {
    _exit(5);
  }
  return is_root ? act_at_root(verb, word) : MPI_SUCCESS;
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  for (int index = 1; index < count; ++index) {
    const char* verb = strtok(words[index], "=");
    const int code = act(verb, strtok(NULL, ""));
    if (code != MPI_SUCCESS) {
      print_error(code);
    }
  }
  return MPI_Finalize();
}
