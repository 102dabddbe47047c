/* wrong SCENE: programs that hang, crash or break a rule, and some that only seem to hang. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD

static char** words;
static int rank;
static int next;
static int data[8];
static MPI_Request requests[2];

static void receive_from(int source) {
  MPI_Recv(data, 1, MPI_INT, source, 7, WORLD, MPI_STATUS_IGNORE);
}

static void receive_first(void) {
  receive_from(next);
}

static void send_first(void) {
  MPI_Issend(data, 1, MPI_INT, next, 3, WORLD, &requests[0]);
  MPI_Waitall(1, requests, MPI_STATUSES_IGNORE);
}

static void many_unmatched(void) {
  for (int index = 0; index < 100000; ++index) {
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Send(data, 1, MPI_INT, next, 3, copy);
  }
  receive_first();
}

static void skip_barrier(void) {
  if (rank != 1) {
    MPI_Barrier(WORLD);
  }
}

static void skip_reduction(void) {
  if (rank != 1) {
    MPI_Iallreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, WORLD, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  }
}

static void* receive_in_thread(void* unused) {
  receive_first();
  return unused;
}

static void all_threads_receive(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, receive_in_thread, NULL);
  receive_first();
}

static void spawn_and_receive(void) {
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_get_parent(&other);
  if (other == MPI_COMM_NULL) {
    MPI_Comm_spawn(words[0], words + 1, 1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
  }
  MPI_Probe(0, MPI_ANY_TAG, other, MPI_STATUS_IGNORE);
}

static void* send_late(void* unused) {
  sleep(3);
  MPI_Send(data, 1, MPI_INT, next, 7, WORLD);
  return unused;
}

static void slow_rank(void) {
  rank == 0 ? (void)send_late(NULL) : receive_from(0);
}

static void slow_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, send_late, NULL);
  receive_first();
  pthread_join(thread, NULL);
}

/* The thread leaves the signals that end a job to the main one. */
static void masked_thread(void) {
  sigset_t ending;
  sigemptyset(&ending);
  sigaddset(&ending, SIGINT);
  sigaddset(&ending, SIGTERM);
  sigaddset(&ending, SIGPWR);
  pthread_t thread;
  pthread_sigmask(SIG_BLOCK, &ending, NULL);
  pthread_create(&thread, NULL, send_late, NULL);
  pthread_sigmask(SIG_UNBLOCK, &ending, NULL);
  receive_first();
  pthread_join(thread, NULL);
}

static void open_port(void) {
  char port[MPI_MAX_PORT_NAME];
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Comm client = MPI_COMM_NULL;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "timeout", "3");
  MPI_Open_port(MPI_INFO_NULL, port);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_accept(port, hints, 0, WORLD, &client);
}

static void show_pid_and_receive(void) {
  printf("%d\n", getpid());
  receive_first();
}

static void bad_buffer(void) {
  if (rank == 1) {
    MPI_Send((void*)16, 4, MPI_INT, 0, 0, WORLD);
  }
  MPI_Barrier(WORLD);
}

static void bad_pointer(void) {
  *(volatile int*)(uintptr_t)(16 + rank) = 1;
}

static void aborted_asleep(void) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGABRT};
  timer_t timer = NULL;
  EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  EXPECT(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 500000000}, NULL) == 0);
  MPI_Recv(data, 1, MPI_INT, next, 0, WORLD, MPI_STATUS_IGNORE);
}

static void exhaust_with_types(void) {
  for (MPI_Datatype type; MPI_Type_vector(3, 1, 2, MPI_INT, &type) == MPI_SUCCESS;) {
    MPI_Type_commit(&type);
  }
}

static void exhaust_with_requests(void) {
  while (MPI_Irecv(data, 1, MPI_INT, 0, 0, WORLD, &requests[0]) == MPI_SUCCESS) {
  }
}

static int descend(int depth) {
  return depth < 0 ? 0 : descend(depth + 1) + 1;
}

static void overflow(void) {
  descend(0);
}

static void own_handler(int number) {
  _exit(number + 30);
}

static void other_call(void) {
  rank == 0 ? MPI_Barrier(WORLD) : MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
}

static void other_root(void) {
  MPI_Ibcast(data, 1, MPI_INT, rank, WORLD, &requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
}

static void other_count(void) {
  MPI_Bcast(data, 2 + rank, MPI_INT, 0, WORLD);
}

static void other_block(void) {
  MPI_Gatherv(&data[6], 1 + rank, MPI_INT, data, (int[]){1, 3}, (int[]){0, 1}, MPI_INT, 0, WORLD);
}

static void other_operation(void) {
  MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, rank == 0 ? MPI_SUM : MPI_MAX, WORLD);
}

static void other_type(void) {
  rank == 0 ? (void)MPI_Send(data, 1, MPI_FLOAT, 1, 7, WORLD) : receive_from(0);
}

static void other_member(void) {
  MPI_Datatype type = rank == 0 ? MPI_2INT : MPI_DATATYPE_NULL;
  if (rank == 1) {
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4},
                           (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &type);
    MPI_Type_commit(&type);
  }
  MPI_Sendrecv_replace(data, 2, type, next, 0, next, 0, WORLD, MPI_STATUS_IGNORE);
}

static void changed_buffer(void) {
  MPI_Isend(data, 4, MPI_INT, next, 0, WORLD, &requests[0]);
  data[3] = rank;
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void overlap(void) {
  MPI_Irecv(data, 4, MPI_INT, next, 1, WORLD, &requests[0]);
  MPI_Irecv(&data[4 - rank], 4, MPI_INT, next, 2, WORLD, &requests[1]);
}

static void leak(void) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, MPI_INT, &type);
  MPI_Irecv(data, 1, MPI_INT, next, 5, WORLD, &requests[0]);
}

#define SCENE(name) \
  { #name, name }

int main(int count, char** arguments) {
  const struct {
    const char* name;
    void (*play)(void);
  } scenes[] = {SCENE(receive_first),
                SCENE(send_first),
                SCENE(skip_barrier),
                SCENE(skip_reduction),
                SCENE(all_threads_receive),
                SCENE(spawn_and_receive),
                SCENE(slow_rank),
                SCENE(slow_thread),
                SCENE(masked_thread),
                SCENE(many_unmatched),
                SCENE(open_port),
                SCENE(show_pid_and_receive),
                SCENE(bad_buffer),
                SCENE(overflow),
                SCENE(other_call),
                SCENE(other_root),
                SCENE(other_count),
                SCENE(other_block),
                SCENE(other_operation),
                SCENE(other_type),
                SCENE(other_member),
                SCENE(changed_buffer),
                SCENE(overlap),
                SCENE(leak),
                SCENE(bad_pointer),
                SCENE(aborted_asleep),
                SCENE(exhaust_with_types),
                SCENE(exhaust_with_requests)};
  words = arguments;
  if (count > 2) {
    signal(SIGSEGV, own_handler);
  }
  int level = strstr(words[1], "thread") != NULL ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  MPI_Init_thread(NULL, NULL, level, &level);
  rank = rank_in(WORLD);
  next = (rank + 1) % size_of(WORLD);
  size_t scene = 0;
  while (strcmp(scenes[scene].name, words[1]) != 0) {
    EXPECT(++scene < sizeof scenes / sizeof *scenes);
  }
  scenes[scene].play();
  return MPI_Finalize();
}
