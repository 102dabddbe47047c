/* Rings that go dormant and ranks that go to sleep.
 *   crowd   an all-to-all, a ping-pong of ranks 0 and 1, and an all-to-all again. Rank 0 prints how
 *           many rings it polls after the ping-pong, and how many it has woken at the end.
 *   pauses  a token goes from rank to rank, with pauses of about the time that it takes to doze
 * off. Either way, a membarrier that would reach other processes kills the rank. */
#include <linux/filter.h>
#include <linux/membarrier.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "expect.h"

static void forbid_global_membarrier(void) {
  const unsigned global = MEMBARRIER_CMD_GLOBAL | MEMBARRIER_CMD_GLOBAL_EXPEDITED |
                          MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED;
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, global, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    perror("seccomp");
    exit(1);
  }
}

static MPI_T_pvar_session session;

static MPI_T_pvar_handle meter(const char* name, int class) {
  MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
  int number = 0;
  EXPECT(MPI_T_pvar_get_index(name, class, &number) == MPI_SUCCESS);
  MPI_T_pvar_handle_alloc(session, number, NULL, &handle, &number);
  MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
  return handle;
}

static void print_meter(int rank, MPI_T_pvar_handle handle) {
  unsigned long long value = 0;
  MPI_T_pvar_read(session, handle, &value);
  if (rank == 0) {
    printf("%llu\n", value);
  }
}

static void all_to_all(int rank, int ranks) {
  for (int step = 1; step < ranks; ++step) {
    const int source = (rank + ranks - step) % ranks;
    int got = -1;
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + step) % ranks, 0, &got, 1, MPI_INT, source, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT(got == source);
  }
}

static void crowd(int rank, int ranks) {
  MPI_T_pvar_session_create(&session);
  all_to_all(rank, ranks);
  for (int round = 0; rank < 2 && round < 10000; ++round) {
    MPI_Sendrecv(NULL, 0, MPI_INT, 1 - rank, 1, NULL, 0, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  }
  print_meter(rank, meter("btl_shm_polled_rings", MPI_T_PVAR_CLASS_LEVEL));
  MPI_T_pvar_handle wakings = meter("btl_shm_ring_wakings", MPI_T_PVAR_CLASS_COUNTER);
  /* Each of the others sends again only once it has heard from rank 0. */
  for (int other = 2; rank == 0 && other < ranks; ++other) {
    MPI_Send(NULL, 0, MPI_INT, other, 2, MPI_COMM_WORLD);
  }
  if (rank >= 2) {
    MPI_Recv(NULL, 0, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  all_to_all(rank, ranks);
  print_meter(rank, wakings);
}

static void pause_for(double seconds) {
  for (const double end = MPI_Wtime() + seconds; MPI_Wtime() < end;) {
  }
}

/* All ranks draw the same route. Rank 0 prints how often they blocked. */
static void pauses(int rank, int ranks) {
  unsigned seed = 1;
  int holder = 0;
  for (int hop = 0; hop < 6000; ++hop) {
    const int next = (holder + 1 + rand_r(&seed) % (ranks - 1)) % ranks;
    const double pause = (rand_r(&seed) % 4000) * 1e-8;
    int token = hop;
    if (rank == holder) {
      pause_for(pause);
      MPI_Send(&token, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
    } else if (rank == next) {
      token = -1;
      MPI_Recv(&token, 1, MPI_INT, holder, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      EXPECT(token == hop);
    }
    holder = next;
  }
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  long sleeps = usage.ru_nvcsw;
  MPI_Allreduce(MPI_IN_PLACE, &sleeps, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("%ld\n", sleeps);
  }
}

int main(int count, char** words) {
  int level = 0;
  forbid_global_membarrier();
  MPI_T_init_thread(MPI_THREAD_SINGLE, &level);
  MPI_Init(&count, &words);
  const int rank = rank_in(MPI_COMM_WORLD);
  const int ranks = size_of(MPI_COMM_WORLD);
  if (strcmp(words[1], "crowd") == 0) {
    crowd(rank, ranks);
  } else {
    pauses(rank, ranks);
  }
  MPI_Finalize();
  return 0;
}
