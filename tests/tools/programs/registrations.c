/* registrations BTL: rank 0 sends long messages to rank 1 from each kind of memory. Each rank
 * prints how many registrations that btl made, reused and ended meanwhile. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "expect.h"

enum { length = 256 << 10, repeats = 3 };

static int rank;
static int is_partitioned;
static char filling;
static MPI_T_pvar_session session;
static MPI_T_pvar_handle counters[3];

static void start_counters(const char* btl) {
  static const char* const names[] = {"registrations", "reused_registrations", "deregistrations"};
  int unused = 0;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &unused);
  MPI_T_pvar_session_create(&session);
  for (int each = 0; each < 3; ++each) {
    char name[80];
    int index = 0;
    snprintf(name, sizeof name, "btl_%s_%s", btl, names[each]);
    EXPECT(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_COUNTER, &index) == MPI_SUCCESS);
    MPI_T_pvar_handle_alloc(session, index, NULL, &counters[each], &unused);
    MPI_T_pvar_start(session, counters[each]);
  }
}

static void report(const char* scene) {
  unsigned long long counts[3] = {0};
  MPI_Barrier(MPI_COMM_WORLD);
  for (int each = 0; each < 3; ++each) {
    MPI_T_pvar_readreset(session, counters[each], &counts[each]);
  }
  printf("%d %s %llu %llu %llu\n", rank, scene, counts[0], counts[1], counts[2]);
  fflush(stdout);
}

/* A persistent request if there is one, and otherwise a plain message. */
static void transfer(char* memory, int times, MPI_Request* persistent) {
  for (int time = 0; time < times; ++time) {
    ++filling;
    memset(memory, rank == 0 ? filling : -1, length);
    if (persistent != NULL) {
      MPI_Start(persistent);
      if (is_partitioned && rank == 0) {
        MPI_Pready(0, *persistent);
      }
      MPI_Wait(persistent, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    } else if (rank == 0) {
      MPI_Send(memory, length, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(memory, length, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    EXPECT(memory[0] == filling && memory[length - 1] == filling);
  }
}

static char* map_at(char* place) {
  return mmap(place, length, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | (place != NULL ? MAP_FIXED : 0), -1, 0);
}

static char* allocate(MPI_Aint size) {
  char* memory = NULL;
  MPI_Alloc_mem(size, MPI_INFO_NULL, &memory);
  return memory;
}

static MPI_Request make_persistent(char* memory) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) {
    MPI_Send_init(memory, length, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
  } else {
    MPI_Recv_init(memory, length, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
  }
  return request;
}

static void allocated_memory(void) {
  for (int round = 0; round < 2; ++round) {
    char* memory = allocate(length);
    transfer(memory, repeats, NULL);
    MPI_Free_mem(memory);
  }
  report("allocated_twice");

  char* large = allocate(64 << 20);
  transfer(large, 1, NULL);
  transfer(large + length, 1, NULL);
  transfer(large + (32 << 20), 1, NULL);
  MPI_Free_mem(large);
  report("far_apart");
}

static void persistent_requests(char* own) {
  MPI_Request request = make_persistent(own);
  transfer(own, repeats, &request);
  report("persistent");
  transfer(map_at(own), repeats, NULL);
  MPI_Request_free(&request);
  report("remapped_while_inactive");

  if (rank == 0) {
    MPI_Psend_init(own, 1, length, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  } else {
    MPI_Precv_init(own, 1, length, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  }
  is_partitioned = 1;
  transfer(own, repeats, &request);
  MPI_Request_free(&request);
  report("partitioned");
}

/* The compiler puts this in read-only memory, which an adapter may refuse to register. */
static void constant_memory(char* own) {
  static const char constant[length] = {1};
  MPI_Request request = make_persistent(rank == 0 ? (char*)constant : own);
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
  EXPECT(rank == 0 || memcmp(own, constant, length) == 0);
  MPI_Request_free(&request);
  report("constant");
}

/* Rank 0 frees the window while its message from that memory is still on offer. */
static void window_memory(char* own) {
  MPI_Win window = MPI_WIN_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Win_create(own, length, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  transfer(own, repeats, NULL);
  if (rank == 0) {
    MPI_Isend(own, length, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
  }
  MPI_Win_free(&window);
  report("window");
  if (rank == 1) {
    MPI_Irecv(own, length, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  transfer(own, 1, NULL);
  report("after_window");
}

static void puts_and_gets(char* own) {
  char* origin = allocate(length);
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(own, length, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_fence(0, window);
  for (int time = 1; time <= repeats; ++time) {
    memset(origin, time, length);
    MPI_Put(origin, length, MPI_CHAR, 1 - rank, 0, length, MPI_CHAR, window);
    MPI_Win_fence(0, window);
    memset(origin, -1, length);
    MPI_Get(origin, length, MPI_CHAR, 1 - rank, 0, length, MPI_CHAR, window);
    MPI_Win_fence(0, window);
    EXPECT(origin[length - 1] == time);
  }
  MPI_Win_free(&window);
  MPI_Free_mem(origin);
  report("puts_and_gets");
}

static void forks(void) {
  char* memory = allocate(length);
  transfer(memory, repeats, NULL);
  const pid_t child = fork();
  if (child == 0) {
    _exit(MPI_Free_mem(memory));
  }
  int status = -1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
  transfer(memory, repeats, NULL);
  MPI_Free_mem(memory);
  report("forked");
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  rank = rank_in(MPI_COMM_WORLD);
  start_counters(argv[1]);
  char* own = map_at(NULL);
  transfer(own, repeats, NULL);
  report("plain");
  allocated_memory();
  persistent_requests(own);
  constant_memory(own);
  window_memory(own);
  puts_and_gets(own);
  forks();
  /* This one is left for the end of the process. */
  transfer(allocate(length), 1, NULL);
  MPI_T_finalize();
  return MPI_Finalize();
}
