/* Ranks that die at chosen moments of MPI_Init and MPI_Finalize.
 *
 *   dying init|finalize MICROSECONDS  rank 0 is killed that long after the call begins
 *   dying commit N                    rank 0 is killed as it publishes for the Nth exchange
 *   dying committed N                 the same, just afterwards
 *   dying parted finalize|send        rank 0 is killed in MPI_Finalize, before rank 1 makes that
 * call dying directed                    MPI_Init alone, with the pauses that the variables below
 * ask for
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "expect.h"

static int own_rank;
static const char* mode = "";
static int amount;

static int is(const char* name) {
  return strcmp(mode, name) == 0;
}

static void die(int number) {
  (void)number;
  raise(SIGKILL);
}

static int names_this_rank(const char* variable) {
  const char* ranks = getenv(variable);
  return ranks != NULL && strchr(ranks, '0' + own_rank) != NULL;
}

/* If the variable names this rank, shows the pid and waits to be continued or killed. */
static void stop_at(const char* variable) {
  if (names_this_rank(variable)) {
    unsetenv(variable);
    printf("%d %d\n", own_rank, getpid());
    fflush(stdout);
    raise(SIGSTOP);
  }
}

int PMIx_Commit(void) {
  static int calls;
  int (*original)(void) = NULL;
  *(void**)&original = dlsym(RTLD_NEXT, "PMIx_Commit");
  const int is_last = ++calls == amount && own_rank == 0;
  if (is_last && is("commit")) {
    die(0);
  }
  stop_at("BEFORE_COMMIT");
  const int status = original();
  if (is_last && is("committed")) {
    die(0);
  }
  return status;
}

/* The ranks that USE_FENCE names do as under another launcher, or as those of Weft 1.0.0. */
int PMIx_Get(const void* owner, const char* key, const void* directives, size_t count,
             void* value) {
  int (*original)(const void*, const char*, const void*, size_t, void*) = NULL;
  *(void**)&original = dlsym(RTLD_NEXT, "PMIx_Get");
  if (names_this_rank("USE_FENCE") && key != NULL && strcmp(key, "weft.meeting") == 0) {
    return -1;
  }
  return original(owner, key, directives, count, value);
}

/* Its first use is for PMIx's greeting. */
ssize_t send(int socket, const void* bytes, size_t size, int flags) {
  stop_at("BEFORE_GREETING");
  const ssize_t sent = sendto(socket, bytes, size, flags, NULL, 0);
  stop_at("AFTER_GREETING");
  return sent;
}

static void set_alarm(void) {
  if (own_rank == 0) {
    signal(SIGALRM, die);
    ualarm(amount, 0);
  }
}

static void make_progress_for(double seconds) {
  int found = 0;
  for (const double end = MPI_Wtime() + seconds; MPI_Wtime() < end; usleep(1000)) {
    MPI_Iprobe(0, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  }
}

/* Rank 1 answers rank 0's parting, so the loss that follows looks like that of a finalized rank. */
static void outlive_parted_rank(const char* call) {
  int pid = getpid();
  MPI_Bcast(&pid, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (own_rank == 1) {
    make_progress_for(0.3);
    kill(pid, SIGKILL);
    while (kill(pid, 0) == 0) {
      make_progress_for(0.001);
    }
    make_progress_for(0.02);
    if (strcmp(call, "send") == 0 &&
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD) != MPI_SUCCESS) {
      exit(5);
    }
  }
}

int main(int argc, char** argv) {
  own_rank = atoi(getenv("PMIX_RANK"));
  mode = argv[1];
  amount = argc > 2 ? atoi(argv[2]) : 0;
  if (is("init")) {
    set_alarm();
  }
  stop_at("BEFORE_INIT");
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (is("parted")) {
    outlive_parted_rank(argv[2]);
  } else if (is("finalize")) {
    int out[16] = {0};
    int in[16];
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD);
    set_alarm();
  }
  const int code = MPI_Finalize();
  if (code != MPI_SUCCESS) {
    print_error(code);
  }
  while (own_rank == 0 && (is("init") || is("finalize"))) {
    pause();
  }
  return 0;
}
