/* Jobs for weft_ps to look at. Each rank prints its rank and pid, and the job holds still until a
 * file named "go" appears. Tests find the lines of stacks by the comments that start with "at". */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "expect.h"

static int rank;

static int may_go(void) {
  return access("go", F_OK) == 0;
}

static void announce(void) {
  printf("%d %d\n", rank, getpid());
  fflush(stdout);
}

static void dawdle(void) {
  const struct timespec moment = {0, 50000000};
  while (!may_go()) {
    EXPECT(nanosleep(&moment, NULL) == 0);
  }
}

/* Rank 0 polls, rank 1 is outside MPI with a receive pending, and the rest are in a barrier, where
 * rank 3 holds a message from rank 2. */
static void mixed(const char* name) {
  MPI_Comm named = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &named);
  MPI_Comm_set_name(named, name);
  int numbers[3] = {0};
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank < 2) {
    MPI_Irecv(numbers, 3, MPI_INT, 1 - rank, 5 + rank, named, &request);
  } else if (rank == 2) {
    MPI_Send(numbers, 2, MPI_INT, 3, 9, MPI_COMM_WORLD);
  }
  announce();
  if (rank == 0) {
    for (int done = 0; !done; usleep(200)) {
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    MPI_Send(&rank, 1, MPI_INT, 1, 6, named);
  } else if (rank == 1) {
    dawdle(); /* at late */
    MPI_Send(&rank, 1, MPI_INT, 0, 5, named);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD); /* at barrier */
  if (rank == 3) {
    MPI_Recv(numbers, 2, MPI_INT, 2, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Comm_free(&named);
}

static void* receive_in_thread(void* tag) {
  MPI_Recv(NULL, 0, MPI_INT, rank, *(int*)tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* at thread */
  return tag;
}

static void threads(void) {
  pthread_t started[3];
  int tags[3] = {0, 1, 2};
  for (int index = 0; index < 3; ++index) {
    pthread_create(&started[index], NULL, receive_in_thread, &tags[index]);
  }
  announce();
  dawdle();
  for (int index = 0; index < 3; ++index) {
    MPI_Send(NULL, 0, MPI_INT, rank, index, MPI_COMM_WORLD);
    pthread_join(started[index], NULL);
  }
}

static void slow_sum(void* in, void* in_out, int* count, MPI_Datatype* type) {
  (void)count, (void)type;
  announce();
  dawdle(); /* at callback */
  *(int*)in_out += *(int*)in;
}

static void callback(void) {
  MPI_Op operation = MPI_OP_NULL;
  MPI_Op_create(slow_sum, 1, &operation);
  int sum = 0;
  MPI_Reduce_local(&rank, &sum, 1, MPI_INT, operation); /* at reduce */
  MPI_Op_free(&operation);
}

static void family(char** words) {
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_get_parent(&both);
  if (both == MPI_COMM_NULL) {
    MPI_Comm_spawn(words[0], words + 1, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &both,
                   MPI_ERRCODES_IGNORE);
    announce();
    dawdle();
    for (int child = 0; child < 2; ++child) {
      MPI_Send(NULL, 0, MPI_INT, child, 4, both);
    }
  } else {
    MPI_Recv(NULL, 0, MPI_INT, 0, 4, both, MPI_STATUS_IGNORE);
  }
  MPI_Comm_disconnect(&both);
}

enum { long_write = 1 << 20, short_wait = 300 };
static int channel[2];
static char bytes[long_write];
static volatile sig_atomic_t signals_taken;
static volatile int released;

static void take_signal(int number) {
  signals_taken += number != 0;
}

static void* release(void* drains) {
  dawdle();
  released = 1;
  static char taken[long_write];
  for (ssize_t left = drains != NULL ? long_write : 0; left > 0;) {
    left -= read(channel[0], taken, long_write);
  }
  EXPECT(write(channel[1], "x", 1) == 1);
  return NULL;
}

/* Each rank is in a call of its own, which must end just as if nobody had looked. */
static void sleeper(void) {
  EXPECT(pipe(channel) == 0);
  const int epoll = epoll_create1(0);
  struct epoll_event event = {.events = EPOLLIN};
  epoll_ctl(epoll, EPOLL_CTL_ADD, channel[0], &event);
  struct pollfd polled = {channel[0], POLLIN, 0};
  pthread_t releaser;
  pthread_create(&releaser, NULL, release, rank == 5 ? bytes : NULL);
  signal(SIGUSR1, take_signal);
  announce();
  const struct timespec time = {0, short_wait * 1000000L};
  for (int sent = 1; !released; ++sent) {
    const double start = MPI_Wtime();
    const long result = rank == 0   ? nanosleep(&time, NULL)
                        : rank == 1 ? poll(&polled, 1, short_wait)
                        : rank == 2 ? epoll_wait(epoll, &event, 1, short_wait)
                        : rank == 3 ? epoll_wait(epoll, &event, 1, -1) - 1
                        : rank == 4 ? read(channel[0], bytes, 1) - 1
                        : rank == 5 ? write(channel[1], bytes, long_write) - long_write
                                    : raise(SIGUSR1) + sent - signals_taken;
    EXPECT(result == 0 || (result == 1 && rank < 3 && released));
    EXPECT(rank > 5 || released || MPI_Wtime() - start >= short_wait / 1e3);
  }
  pthread_join(releaser, NULL);
}

static void forbid_ptrace(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog filter = {sizeof rules / sizeof rules[0], rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
    exit(99);
  }
}

/* Rank 0 keeps a CPU busy, and makes no system call. */
static void spin(void) {
  pthread_t releaser;
  EXPECT(pipe(channel) == 0);
  pthread_create(&releaser, NULL, release, NULL);
  announce();
  while (rank == 0 && !released) {
  }
  MPI_Barrier(MPI_COMM_WORLD);
  pthread_join(releaser, NULL);
}

int main(int count, char** words) {
  const char* scene = words[1];
  if (strcmp(scene, "without_ptrace") == 0) {
    forbid_ptrace();
    return execvp(words[2], words + 2);
  }
  if (strcmp(scene, "undumpable") == 0) {
    prctl(PR_SET_DUMPABLE, 0);
  } else if (strcmp(scene, "unstarted") == 0) {
    announce();
    dawdle(); /* at unstarted */
  }
  const int has_threads = strcmp(scene, "threads") == 0;
  int provided = 0;
  MPI_Init_thread(NULL, NULL, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
  rank = rank_in(MPI_COMM_WORLD);
  if (has_threads) {
    threads();
  } else if (strcmp(scene, "mixed") == 0) {
    mixed(count > 2 ? words[2] : "named"); /* at mixed */
  } else if (strcmp(scene, "callback") == 0) {
    callback();
  } else if (strcmp(scene, "family") == 0) {
    family(words);
  } else if (strcmp(scene, "sleepers") == 0) {
    sleeper();
  } else if (strcmp(scene, "spin") == 0) {
    spin();
  } else if (strcmp(scene, "crash") == 0) {
    if (rank == 1) {
      raise(SIGSEGV); /* at crash */
    }
    MPI_Barrier(MPI_COMM_WORLD);
  } else if (strcmp(scene, "unstarted") != 0) {
    announce();
    dawdle();
  }
  return MPI_Finalize();
}
