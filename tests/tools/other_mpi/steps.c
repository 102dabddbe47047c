/* Does what its arguments say, in order. With USES_MPI it makes calls of its own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

#ifdef USES_MPI
#include <mpi.h>
#endif

/* Prints the file that the loader gives for a name. */
static void print_file_of(const char* name) {
  void* library = dlopen(name, RTLD_LAZY);
  Dl_info facts;
  const int found = library != NULL && dladdr(dlsym(library, "MPI_Init"), &facts);
  /* In one write, since MPICH turns buffering off and its launcher does not keep lines whole. */
  dprintf(1, "%s\n", found ? facts.dli_fname : "none");
}

static void print_start(char** words) {
  char name[16];
  prctl(PR_GET_NAME, name);
  const char* tunables = getenv("GLIBC_TUNABLES");
  printf("%s %s [%s]", name, (char*)getauxval(AT_EXECFN), tunables != NULL ? tunables : "unset");
  while (*words != NULL) {
    printf(" [%s]", *words++);
  }
  puts("");
}

int main(int count, char** words) {
  void* library = RTLD_DEFAULT;
  for (int index = 1; index < count; ++index) {
    const char* word = words[index];
    if (strcmp(word, "open") == 0 || strcmp(word, "open_apart") == 0) {
      library = dlopen(words[++index], RTLD_NOW | (strcmp(word, "open") == 0 ? 0 : RTLD_DEEPBIND));
      if (library == NULL) {
        return 2;
      }
    } else if (strcmp(word, "sum") == 0) {
      ((void (*)(void))dlsym(library, "print_sum"))();
    } else if (strcmp(word, "which") == 0) {
      print_file_of(words[++index]);
    } else if (strcmp(word, "start") == 0) {
      print_start(words);
      break;
    } else if (strcmp(word, "run") == 0) {
      if (system(words[++index]) != 0) {
        return 3;
      }
#ifdef USES_MPI
    } else if (strcmp(word, "init") == 0) {
      MPI_Init(NULL, NULL);
      MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    } else if (strcmp(word, "spawn") == 0) {
      char* arguments[] = {"sum", NULL};
      MPI_Comm children;
      MPI_Comm_spawn(words[++index], arguments, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                     MPI_ERRCODES_IGNORE);
    } else if (strcmp(word, "finalize") == 0) {
      MPI_Finalize();
#endif
    } else {
      return 4;
    }
  }
  return 0;
}
