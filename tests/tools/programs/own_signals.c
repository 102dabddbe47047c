/* own_signals SCENE: programs that have their own uses for SIGTERM and SIGCHLD. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "expect.h"

static volatile sig_atomic_t caught;
static void (*replaced)(int);

static void count_signal(int number) {
  (void)number;
  caught = 1;
}

/* With nothing to pass the signal on to, it fails. */
static void pass_on(int number) {
  if (replaced != SIG_DFL) {
    replaced(number);
  }
  _exit(3);
}

static void set_handler(int number, void (*handler)(int)) {
  const struct sigaction action = {.sa_handler = handler};
  struct sigaction earlier;
  sigaction(number, &action, &earlier);
  replaced = earlier.sa_handler;
}

int main(int count, char** words) {
  const char* scene = words[count - 1];
  set_handler(SIGCHLD, count_signal);
  MPI_Init(NULL, NULL);
  EXPECT(!caught);
  set_handler(SIGTERM, strcmp(scene, "chain") == 0 ? pass_on : count_signal);
  MPI_Barrier(MPI_COMM_WORLD);
  if (strcmp(scene, "chain") == 0) {
    raise(SIGTERM);
  } else if (strcmp(scene, "go_on") == 0) {
    if (rank_in(MPI_COMM_WORLD) == 0) {
      printf("ready\n");
      fflush(stdout);
    }
    while (!caught) {
      usleep(10000);
    }
    sleep(1);
  } else {
    EXPECT(replaced == SIG_DFL);
  }
  MPI_Finalize();
  return 0;
}
