/* Prints whatever MPI changed of the process's signal handlers, signal mask, environment and mmap,
 * any thread that would take the program's signals, and then whether UCX is loaded. */
#include <dirent.h>
#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  struct sigaction actions[NSIG];
  sigset_t mask;
  unsigned long environment_hash;
  unsigned char mmap_code[16];
} State;

static void handler(int number) {
  _exit(number);
}

static void record(State* state) {
  memset(state, 0, sizeof *state);
  for (int number = 1; number < NSIG; ++number) {
    sigaction(number, NULL, &state->actions[number]);
  }
  pthread_sigmask(SIG_BLOCK, NULL, &state->mask);
  for (char** entry = environ; *entry != NULL; ++entry) {
    for (const char* letter = *entry; *letter != '\0'; ++letter) {
      state->environment_hash = state->environment_hash * 31 + (unsigned char)*letter;
    }
  }
  memcpy(state->mmap_code, dlsym(RTLD_NEXT, "mmap"), sizeof state->mmap_code);
}

static void compare(const State* before, const char* when) {
  State now;
  record(&now);
  for (int number = 1; number < NSIG; ++number) {
    /* While MPI runs, it may take a fatal signal that was at its default. */
    const int is_fatal = number == SIGSEGV || number == SIGBUS || number == SIGFPE ||
                         number == SIGILL || number == SIGABRT;
    int finalized = 0;
    MPI_Finalized(&finalized);
    const int may_be_taken =
        is_fatal && !finalized && before->actions[number].sa_handler == SIG_DFL;
    if ((!may_be_taken && now.actions[number].sa_handler != before->actions[number].sa_handler) ||
        sigismember(&now.mask, number) != sigismember(&before->mask, number)) {
      printf("signal %d differs %s\n", number, when);
    }
  }
  if (now.environment_hash != before->environment_hash) {
    printf("the environment differs %s\n", when);
  }
  if (memcmp(now.mmap_code, before->mmap_code, sizeof now.mmap_code) != 0) {
    printf("mmap is patched %s\n", when);
  }
}

static void report_threads_open_to(int number) {
  DIR* const threads = opendir("/proc/self/task");
  for (struct dirent* entry; (entry = readdir(threads)) != NULL;) {
    const long thread = strtol(entry->d_name, NULL, 10);
    if (thread == 0 || thread == getpid()) {
      continue;
    }
    char line[256];
    snprintf(line, sizeof line, "/proc/self/task/%ld/status", thread);
    FILE* const status = fopen(line, "r");
    while (fgets(line, sizeof line, status) != NULL) {
      if (strncmp(line, "SigBlk:", 7) == 0 &&
          (strtoull(line + 7, NULL, 16) >> (number - 1) & 1) == 0) {
        printf("another thread takes signal %d\n", number);
      }
    }
    fclose(status);
  }
  closedir(threads);
}

int main(int count, char** words) {
  const int handled[] = {SIGHUP, SIGILL, SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGALRM};
  for (size_t index = 0; index < sizeof handled / sizeof handled[0]; ++index) {
    signal(handled[index], handler);
  }
  /* The environment's array is then the C library's own, which a later setenv may free. */
  setenv("SET_BY_THE_PROGRAM", "1", 1);
  State before;
  record(&before);

  int rank = 0;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  compare(&before, "after MPI_Init");
  report_threads_open_to(SIGUSR1);
  MPI_Finalize();
  compare(&before, "after MPI_Finalize");
  if (rank == 0) {
    puts(dlopen("libucs.so.0", RTLD_LAZY | RTLD_NOLOAD) != NULL ? "UCX" : "no UCX");
  }
  return 0;
}
