/* collectives SEED REVOCATIONS DEATHS THREADS [spare]
 * In each episode the ranks make random collective calls on new communicators, one for each thread,
 * until a revocation or a death stops them. Nobody passes the news on, so each rank must get its
 * error from the library. With `spare` a victim dies between two blocking calls, and all before
 * must succeed. It prints how often the components' counters say that each way was taken. */
#include <pthread.h>

#include "collective_calls.h"

enum { MOST_THREADS = 4, LEFT_ALONE = 0x5a, METERS = 6 };

typedef enum Trouble { REVOCATION, DEATH, DEATH_BETWEEN_CALLS } Trouble;

/* One thread's part in an episode. */
typedef struct Series {
  Call call;
  /* Now and then this one is under way throughout the other. */
  Call beside;
  uint64_t draws;
  Trouble trouble;
  int is_culprit;
  /* The trouble comes so long after that call has begun. */
  long troubled_call;
  long microseconds;
  int kinds;
  int roots;
} Series;

static const char* const meter_names[METERS] = {
    "coll_shm_communicators", "coll_shm_requests",    "coll_shm_tree_calls",
    "coll_shm_reuses",        "coll_hierarchy_calls", "coll_hierarchy_segments"};
static MPI_Op own_sum;
static int threads;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
static void add(void* from, void* to, int* count, MPI_Datatype* type) {
  (void)type;
  for (int index = 0; index < *count; ++index) {
    ((unsigned*)to)[index] += ((unsigned*)from)[index];
  }
}

static size_t buffer_size(const Call* call) {
  return sizeof(unsigned) * LONGEST * (size_t)call->peers;
}

static void* revoke_later(void* argument) {
  const Series* series = argument;
  usleep((useconds_t)series->microseconds);
  EXPECT(MPIX_Comm_revoke(series->call.communicator) == MPI_SUCCESS);
  return NULL;
}

static void draw_call(Series* series, Call* call, int may_block) {
  static const int counts[] = {1, 1, 1, 3, 50, 50, 700, 5000, LONGEST};
  const long form = may_block ? draw(&series->draws, 2L * FORMS) : 1 + draw(&series->draws, 2);
  call->form = form < FORMS && series->trouble != DEATH_BETWEEN_CALLS ? (Form)form : BLOCKING;
  call->kind = (Kind)draw(&series->draws, series->kinds);
  call->count = counts[draw(&series->draws, sizeof counts / sizeof *counts)];
  call->root = (int)draw(&series->draws, series->roots);
  call->sum = draw(&series->draws, 5) == 0 ? own_sum : MPI_SUM;
  call->salt = (unsigned)draw(&series->draws, 1L << 30);
}

/* `code` is what `begin_call` has returned. */
static int finish_call(Call* call, int code, int expected) {
  code = call->form == BLOCKING ? code : end_call(call);
  if (code == MPI_SUCCESS) {
    expect_result(call);
  } else if (class_of(code) != expected) {
    print_error(code);
  }
  EXPECT(code == MPI_SUCCESS || class_of(code) == expected);
  return code;
}

static void mark_buffers(const Call* call) {
  memset(call->sent, LEFT_ALONE, buffer_size(call));
  memset(call->received, LEFT_ALONE, buffer_size(call));
}

static void* call_until_stopped(void* argument) {
  Series* series = argument;
  Call* call = &series->call;
  const int expected = series->trouble == REVOCATION ? MPIX_ERR_REVOKED : MPIX_ERR_PROC_FAILED;
  pthread_t revoker = pthread_self();
  int code = MPI_SUCCESS;
  long number = 0;
  for (; code == MPI_SUCCESS; ++number) {
    const int is_due = series->is_culprit && number == series->troubled_call;
    if (is_due && series->trouble == DEATH_BETWEEN_CALLS) {
      die();
    } else if (is_due && series->trouble == DEATH) {
      die_after(series->microseconds);
    } else if (is_due && threads > 1) {
      EXPECT(pthread_create(&revoker, NULL, revoke_later, series) == 0);
    }
    const int overlaps = draw(&series->draws, 4) == 0 && series->trouble != DEATH_BETWEEN_CALLS;
    if (overlaps) {
      draw_call(series, &series->beside, 0);
      begin_call(&series->beside);
    }
    draw_call(series, call, 1);
    code = begin_call(call);
    if (is_due && series->trouble == REVOCATION && threads == 1) {
      EXPECT(MPIX_Comm_revoke(call->communicator) == MPI_SUCCESS);
    }
    code = finish_call(call, code, expected);
    if (overlaps) {
      const int other_code = finish_call(&series->beside, MPI_SUCCESS, expected);
      code = code != MPI_SUCCESS ? code : other_code;
    }
  }
  mark_buffers(call);
  mark_buffers(&series->beside);
  EXPECT(series->trouble != DEATH_BETWEEN_CALLS || threads > 1 || number > series->troubled_call);
  EXPECT(class_of(MPI_Barrier(call->communicator)) == expected);
  if (!pthread_equal(revoker, pthread_self())) {
    pthread_join(revoker, NULL);
  }
  return NULL;
}

static void take_buffers(Call* call) {
  call->sent = malloc(buffer_size(call));
  call->received = malloc(buffer_size(call));
}

/* A ring or, one time in four, an intercommunicator. */
static void make_communicator(Series* series, MPI_Comm all) {
  Call* call = &series->call;
  const int size = size_of(all);
  if (draw(&series->draws, 4) != 0) {
    EXPECT(MPI_Cart_create(all, 1, &size, (int[]){1}, 0, &call->communicator) == MPI_SUCCESS);
    call->side = -1;
    call->peers = series->roots = size;
    series->kinds = size > 2 ? KINDS : NEIGHBOR_ALLGATHER;
  } else {
    MPI_Comm half = MPI_COMM_NULL;
    call->side = rank_in(all) % 2;
    EXPECT(MPI_Comm_split(all, call->side, 0, &half) == MPI_SUCCESS);
    EXPECT(MPI_Intercomm_create(half, 0, all, 1 - call->side, 0, &call->communicator) ==
           MPI_SUCCESS);
    MPI_Comm_free(&half);
    MPI_Comm_remote_size(call->communicator, &call->peers);
    series->roots = size / 2;
    series->kinds = REDUCE_SCATTER;
  }
  call->rank = rank_in(call->communicator);
  series->beside = *call;
  take_buffers(call);
  take_buffers(&series->beside);
}

static void expect_left_alone_and_free(const Call* call) {
  const unsigned char* bytes = (unsigned char*)call->sent;
  EXPECT(bytes[0] == LEFT_ALONE && memcmp(bytes, bytes + 1, buffer_size(call) - 1) == 0);
  EXPECT(memcmp(call->sent, call->received, buffer_size(call)) == 0);
  free(call->sent);
  free(call->received);
}

/* Replaces `*all` by its survivors. */
static void run_episode(MPI_Comm* all, uint64_t* draws, Trouble trouble) {
  Series series[MOST_THREADS];
  pthread_t running[MOST_THREADS];
  const int size = size_of(*all);
  const int is_culprit = draw(draws, size) == rank_in(*all);
  for (int thread = 0; thread < threads; ++thread) {
    Series* own = &series[thread];
    *own = (Series){.trouble = trouble,
                    .is_culprit = is_culprit && (trouble == REVOCATION || thread == 0)};
    own->draws = (uint64_t)draw(draws, 1L << 30);
    own->troubled_call = draw(draws, 60);
    own->microseconds = draw(draws, 1L << draw(draws, 13));
    make_communicator(own, *all);
  }
  EXPECT(MPI_Barrier(*all) == MPI_SUCCESS || trouble == DEATH);
  for (int thread = 1; thread < threads; ++thread) {
    EXPECT(pthread_create(&running[thread], NULL, call_until_stopped, &series[thread]) == 0);
  }
  call_until_stopped(&series[0]);
  for (int thread = 1; thread < threads; ++thread) {
    pthread_join(running[thread], NULL);
  }

  MPI_Comm survivors = MPI_COMM_NULL;
  EXPECT(MPIX_Comm_shrink(*all, &survivors) == MPI_SUCCESS);
  EXPECT(size_of(survivors) == size - (trouble != REVOCATION));
  MPI_Comm_free(all);
  *all = survivors;
  for (int thread = 0; thread < threads; ++thread) {
    Call* call = &series[thread].call;
    expect_left_alone_and_free(call);
    expect_left_alone_and_free(&series[thread].beside);
    EXPECT(MPI_Comm_free(&call->communicator) == MPI_SUCCESS);
  }
}

int main(int argc, char** argv) {
  uint64_t draws = strtoull(argv[1], NULL, 10);
  long revocations = strtol(argv[2], NULL, 10);
  long deaths = strtol(argv[3], NULL, 10);
  threads = (int)strtol(argv[4], NULL, 10);
  const Trouble death = argc > 5 ? DEATH_BETWEEN_CALLS : DEATH;
  int number = 0;
  MPI_Init_thread(NULL, NULL, threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &number);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Op_create(add, 1, &own_sum);

  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
  MPI_T_pvar_handle meters[METERS] = {MPI_T_PVAR_HANDLE_NULL};
  MPI_T_init_thread(MPI_THREAD_SINGLE, &number);
  MPI_T_pvar_session_create(&session);
  for (int meter = 0; meter < METERS; ++meter) {
    if (MPI_T_pvar_get_index(meter_names[meter], MPI_T_PVAR_CLASS_COUNTER, &number) ==
        MPI_SUCCESS) {
      MPI_T_pvar_handle_alloc(session, number, NULL, &meters[meter], &number);
    }
  }
  MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);

  MPI_Comm all = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &all);
  while (revocations + deaths > 0) {
    const int is_fatal = draw(&draws, revocations + deaths) < deaths;
    --*(is_fatal ? &deaths : &revocations);
    run_episode(&all, &draws, is_fatal ? death : REVOCATION);
  }

  for (int meter = 0; meter < METERS; ++meter) {
    unsigned long long value = 0;
    MPI_T_pvar_read(session, meters[meter], &value);
    EXPECT(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UNSIGNED_LONG_LONG, MPI_MAX, all) ==
           MPI_SUCCESS);
    if (rank_in(all) == 0) {
      printf("%s %llu\n", meter_names[meter], value);
    }
  }
  MPI_T_pvar_session_free(&session);
  MPI_T_finalize();
  MPI_Comm_free(&all);
  MPI_Op_free(&own_sum);
  return MPI_Finalize();
}
