/* awkward SCENE: rank 1 dies at the moment that is worst for a transport, which a timer would
 * seldom hit. Rank 0 checks what follows, and prints "survived". */
#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "survival.h"

enum { long_size = 4 << 20 };

static char buffer[long_size];
static int rank;
static volatile int dies_helping;
static volatile int dies_waking;
static volatile int kernel_copies;
/* On rank 0 the victim's, and on the victim perhaps rank 0's. */
static pid_t other_pid;

/* It needs no call of MPI, so the library does not hear of the death meanwhile. */
static void await_end_of(pid_t process) {
  struct pollfd end = {(int)syscall(SYS_pidfd_open, process, 0), POLLIN, 0};
  EXPECT(end.fd < 0 ? errno == ESRCH : poll(&end, 1, 20000) == 1);
  close(end.fd);
}

/* It reads six arguments, as the kernel does, however many there are. */
__attribute__((no_sanitize("address"))) long syscall(long number, ...) {
  long words[6];
  va_list arguments;
  va_start(arguments, number);
  for (int index = 0; index < 6; ++index) {
    words[index] = va_arg(arguments, long);
  }
  va_end(arguments);
  if (dies_waking && number == SYS_futex && (int)words[1] == FUTEX_WAKE) {
    die();
  }
  long (*real)(long, ...) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "syscall");
  return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

ssize_t process_vm_writev(pid_t pid, const struct iovec* local, unsigned long local_count,
                          const struct iovec* remote, unsigned long count, unsigned long flags) {
  if (dies_helping) {
    die();
  }
  ++kernel_copies;
  return syscall(SYS_process_vm_writev, pid, local, local_count, remote, count, flags);
}

ssize_t process_vm_readv(pid_t pid, const struct iovec* local, unsigned long local_count,
                         const struct iovec* remote, unsigned long count, unsigned long flags) {
  if (dies_helping) {
    await_end_of(other_pid);
  }
  ++kernel_copies;
  return syscall(SYS_process_vm_readv, pid, local, local_count, remote, count, flags);
}

static void expect_failure(int code) {
  if (class_of(code) != MPIX_ERR_PROC_FAILED) {
    print_error(code);
  }
  EXPECT(class_of(code) == MPIX_ERR_PROC_FAILED);
}

static int receive_long(void) {
  return MPI_Recv(buffer, long_size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Rank 0 learns the victim's pid from rank 2, so that the two stay unconnected. */
static void introduce_victim(void) {
  other_pid = getpid();
  if (rank != 1) {
    MPI_Recv(&other_pid, 1, MPI_INT, rank == 0 ? 2 : 1, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  if (rank != 0) {
    MPI_Ssend(&other_pid, 1, MPI_INT, rank == 1 ? 2 : 0, 9, MPI_COMM_WORLD);
  }
}

/* Each of the two has then sent to the other. */
static void swap_pids(void) {
  const pid_t own = getpid();
  MPI_Sendrecv(&own, 1, MPI_INT, 1 - rank, 9, &other_pid, 1, MPI_INT, 1 - rank, 9, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

/* The victim goes once rank 0 has left MPI, so that only a transport can find it dead. */
static void kill_victim_unseen(void) {
  if (rank == 0) {
    EXPECT(kill(other_pid, SIGKILL) == 0);
    await_end_of(other_pid);
  }
  while (rank == 1) {
    int flag = 0;
    MPI_Iprobe(0, 99, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    usleep(100);
  }
}

/* The first send finds the death, and the later ones a channel that has failed. */
static void send_to_the_dead(int size) {
  for (int turn = 0; rank == 0 && turn < 3; ++turn) {
    MPI_Request request = MPI_REQUEST_NULL;
    EXPECT(MPI_Issend(buffer, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request) == MPI_SUCCESS);
    expect_failure(MPI_Wait(&request, MPI_STATUS_IGNORE));
  }
}

static void first_contact(void) {
  introduce_victim();
  kill_victim_unseen();
  send_to_the_dead(long_size);
}

/* The other two then exchange messages, which nothing that the dead one left may hold up. */
static void later_contact(void) {
  introduce_victim();
  if (rank < 2) {
    swap_pids();
  }
  kill_victim_unseen();
  send_to_the_dead(8);
  if (rank != 1) {
    const int code = MPI_Sendrecv_replace(buffer, long_size, MPI_BYTE, 2 - rank, 0, 2 - rank, 0,
                                          MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    /* One test has a btl kill rank 0 too. */
    EXPECT(code == MPI_SUCCESS || (rank == 2 && class_of(code) == MPIX_ERR_PROC_FAILED));
  }
}

/* Rank 0 holds the announcement of a long message. The pid in it may be a stranger's by now. */
static void offer_of_the_dead(int is_connected) {
  introduce_victim();
  if (rank < 2 && is_connected) {
    swap_pids();
  }
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 1) {
    MPI_Isend(buffer, long_size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
  } else if (rank == 0) {
    MPI_Probe(1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  kill_victim_unseen();
  if (rank == 0) {
    expect_failure(receive_long());
    EXPECT(kernel_copies == 0);
  }
}

/* Rank 0 first looks at the victim's answers after its death. Over shared memory the first lies in
 * a cell of the victim's own memory. */
static void last_words(void) {
  enum { answers = 8, size = 2000 };
  swap_pids();
  if (rank == 1) {
    MPI_Recv(buffer, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int answer = 1; answer <= answers; ++answer) {
      MPI_Send(memset(buffer, answer, size), size, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    die();
  }
  MPI_Send(buffer, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  await_end_of(other_pid);
  await_failures(MPI_COMM_WORLD, 1);
  for (int answer = 1; answer <= answers; ++answer) {
    EXPECT(receive_long() == MPI_SUCCESS && buffer[0] == answer && buffer[size - 1] == answer);
  }
  expect_failure(receive_long());
}

/* Rank 0's first chunk waits until the victim has died with another in hand. */
static void dying_helper(void) {
  swap_pids();
  dies_helping = 1;
  if (rank == 1) {
    MPI_Send(buffer, long_size, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  } else {
    expect_failure(receive_long());
    EXPECT(kernel_copies > 0);
  }
}

/* The victim has cleared the word that says that rank 0 sleeps, and has yet to wake it. */
static void dying_waker(void) {
  swap_pids();
  if (rank == 1) {
    dies_waking = 1;
    for (;;) {
      usleep(20000);
      MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    }
  }
  expect_failure(receive_long());
}

/* A child keeps the victim's sockets open, so that as with a lost host only the launcher can tell.
 * Rank 0 is then fetching one message, and has more to send than any connection holds. */
static void silent_death(void) {
  enum { sends = 200, send_size = 100 << 10 };
  static char outgoing[long_size];
  MPI_Request requests[sends + 2];
  swap_pids();
  if (rank == 1) {
    MPI_Isend(buffer, long_size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, requests);
    MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    if (fork() == 0) {
      setsid();
      close(STDOUT_FILENO);
      close(STDERR_FILENO);
      await_end_of(other_pid);
      _exit(0);
    }
    usleep(50000);
    die();
  }
  MPI_Recv(NULL, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Irecv(buffer, long_size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[sends + 1]);
  for (int index = 0; index <= sends; ++index) {
    MPI_Isend(outgoing, index < sends ? send_size : long_size, MPI_BYTE, 1, 0, MPI_COMM_WORLD,
              &requests[index]);
  }
  expect_failure(MPI_Wait(&requests[sends + 1], MPI_STATUS_IGNORE));
  expect_failure(MPI_Wait(&requests[sends], MPI_STATUS_IGNORE));
  for (int index = 0; index < sends; ++index) {
    EXPECT(is_allowed(MPI_Wait(&requests[index], MPI_STATUS_IGNORE)));
  }
}

/* One child after another takes a ring of rank 0's, and dies with it. */
static void succession(char** argv) {
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_get_parent(&other);
  if (other != MPI_COMM_NULL) {
    MPI_Sendrecv(NULL, 0, MPI_BYTE, 0, 0, NULL, 0, MPI_BYTE, 0, 0, other, MPI_STATUS_IGNORE);
    die();
  }
  for (int child = 0; child < 4; ++child) {
    EXPECT(MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                          MPI_ERRCODES_IGNORE) == MPI_SUCCESS);
    EXPECT(MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, other, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    EXPECT(MPI_Send(NULL, 0, MPI_BYTE, 0, 0, other) == MPI_SUCCESS);
    expect_failure(MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, other, MPI_STATUS_IGNORE));
    MPI_Comm_free(&other);
  }
}

/* Nobody dies: a long send that has offered its buffer ends although no receive matches it. */
static void revoked_offer(void) {
  MPI_Comm doomed = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &doomed);
  swap_pids();
  if (rank == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(buffer, long_size, MPI_BYTE, 1, 0, doomed, &request);
    EXPECT(class_of(MPI_Wait(&request, MPI_STATUS_IGNORE)) == MPIX_ERR_REVOKED);
  } else {
    MPI_Probe(0, 0, doomed, MPI_STATUS_IGNORE);
    MPIX_Comm_revoke(doomed);
  }
  MPI_Comm_free(&doomed);
}

/* Nobody dies, and no btl leads from one rank to the other. */
static void unreachable(void) {
  if (rank == 0) {
    const int code = MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    EXPECT(class_of(code) == MPI_ERR_OTHER && failed_count(MPI_COMM_WORLD) == 0);
    print_error(code);
    MPI_Abort(MPI_COMM_WORLD, 7);
  }
  pause();
}

int main(int argc, char** argv) {
  /* Ranks that share a CPU share no copy. */
  setenv("WEFT_LAUNCHER_CPUS", "64", 1);
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  rank = rank_in(MPI_COMM_WORLD);
  const char* scene = argv[1];
  if (strcmp(scene, "first_contact") == 0) {
    first_contact();
  } else if (strcmp(scene, "later_contact") == 0) {
    later_contact();
  } else if (strcmp(scene, "first_offer") == 0 || strcmp(scene, "later_offer") == 0) {
    offer_of_the_dead(strcmp(scene, "later_offer") == 0);
  } else if (strcmp(scene, "helper") == 0) {
    dying_helper();
  } else if (strcmp(scene, "waker") == 0) {
    dying_waker();
  } else if (strcmp(scene, "last_words") == 0) {
    last_words();
  } else if (strcmp(scene, "silent") == 0) {
    silent_death();
  } else if (strcmp(scene, "succession") == 0) {
    succession(argv);
  } else if (strcmp(scene, "revoked_offer") == 0) {
    revoked_offer();
  } else {
    unreachable();
  }
  EXPECT(MPI_Finalize() == MPI_SUCCESS);
  if (rank == 0) {
    puts("survived");
  }
  return 0;
}
