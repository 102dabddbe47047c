/* Acts out its arguments in order, for tests of the launcher. Each is [RANK:]VERB[=NUMBER]. */
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int rank = 0;

static void pause_for(int milliseconds) {
  struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
  /* NOLINTNEXTLINE(bugprone-signal-handler): on Linux it is a bare system call. */
  while (nanosleep(&left, &left) != 0) {
  }
}

/* Like a handler that saves a checkpoint. A second signal would show as a second line. */
static void handle_slowly(int number) {
  const char line[] = {'g', 'o', 't', ' ', '0' + number / 10, '0' + number % 10, '\n'};
  pause_for(200);
  if (write(STDOUT_FILENO, line, sizeof line) < 0) {
    _exit(99);
  }
}

static void print_cpus(void) {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  printf("%d:", rank);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) {
      printf(" %d", cpu);
    }
  }
  printf("\n");
}

static void print_place(void) {
  int size = 0;
  int found = 0;
  int* application = NULL;
  int* universe = NULL;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &application, &found);
  printf("rank %d of %d, program %d", rank, size, found ? *application : -1);
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &universe, &found);
  printf(", universe %d\n", found ? *universe : -1);
}

/* Each is longer than a pipe writes at once, and nothing is flushed. */
static void print_long_lines(int count) {
  char line[6001] = {0};
  memset(line, 'a' + rank, sizeof line - 1);
  for (int index = 0; index < count; ++index) {
    printf("%s\n", line);
  }
}

static void act(const char* verb, int number) {
  if (strcmp(verb, "init") == 0) {
    MPI_Init(NULL, NULL);
  } else if (strcmp(verb, "finalize") == 0) {
    MPI_Finalize();
  } else if (strcmp(verb, "barrier") == 0) {
    MPI_Barrier(MPI_COMM_WORLD);
  } else if (strcmp(verb, "abort") == 0) {
    MPI_Abort(MPI_COMM_WORLD, number);
  } else if (strcmp(verb, "exit") == 0) {
    exit(number);
  } else if (strcmp(verb, "raise") == 0) {
    raise(number);
  } else if (strcmp(verb, "sleep") == 0) {
    pause_for(number);
  } else if (strcmp(verb, "trap") == 0) {
    signal(number, handle_slowly);
  } else if (strcmp(verb, "ignore") == 0) {
    signal(number, SIG_IGN);
  } else if (strcmp(verb, "pid") == 0) {
    printf("%d\n", getpid());
    fflush(stdout);
  } else if (strcmp(verb, "lines") == 0) {
    print_long_lines(number);
  } else if (strcmp(verb, "cpus") == 0) {
    print_cpus();
  } else if (strcmp(verb, "place") == 0) {
    print_place();
  } else {
    fprintf(stderr, "unknown step '%s'\n", verb);
    exit(98);
  }
}

int main(int count, char** words) {
  const char* from_launcher = getenv("PMIX_RANK");
  rank = from_launcher != NULL ? atoi(from_launcher) : 0;
  for (int index = 1; index < count; ++index) {
    char* colon = strchr(words[index], ':');
    if (colon == NULL || atoi(words[index]) == rank) {
      char* verb = strtok(colon != NULL ? colon + 1 : words[index], "=");
      const char* number = strtok(NULL, "");
      act(verb, number != NULL ? atoi(number) : 0);
    }
  }
  return 0;
}
