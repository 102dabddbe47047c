/* crossfire SEED THREADS [roomy]: all pairs exchange messages of every kind, round after round, and
 * timers kill up to three ranks meanwhile. The survivors check each byte of each message that they
 * receive, that no message between two of them fails, and that nothing touches a failed buffer.
 *
 * With `roomy` the library takes each rank to have a CPU, without which it shares no copy. */
#include <pthread.h>
#include <sys/mman.h>

#include "survival.h"

enum { most_ranks = 16, most_threads = 4, rounds = 10, last_deadly_round = 4, piece = 4096 };

static uint64_t seed;
static int rank;
static int size;
static int is_victim[most_ranks];

typedef struct Buffer {
  uint64_t* words;
  long count;  /* Of the words that travel. */
  long run;    /* After this many of them comes a gap of as many. */
  long extent; /* In words. */
  int is_shareable;
  MPI_Datatype type;
  struct Buffer* next;
} Buffer;

typedef struct Lane {
  pthread_t thread;
  MPI_Comm communicator;
  int number;
  int round;
  int is_lost[most_ranks];
  Buffer* failed;
} Lane;

static const uint64_t untouched = 0xA5A5A5A5A5A5A5A5U;
static const long longest = 160L << 10;

/* Both ends of a message draw its length and its content from this. */
static uint64_t key_of(const Lane* lane, int from, int to) {
  uint64_t key =
      seed * 1000003U + (uint64_t)(((lane->round * 8 + lane->number) * 64 + from) * 64 + to);
  key = (uint64_t)draw(&key, 1L << 30) * 0x9E3779B97F4A7C15U;
  return key ^ key >> 29U;
}

/* In words: for a slot, a cell, parts, a window of the stage, and many chunks. */
static long length_of(const Lane* lane, int from, int to) {
  static const long bounds[] = {5, 200, 4000, 8000, 40000, longest / 2, longest / 2};
  uint64_t state = key_of(lane, from, to);
  const long kind = lane->round >= rounds - 2 ? 6 : draw(&state, 7);
  return (kind < 5 ? 1 : bounds[kind]) + draw(&state, bounds[kind]);
}

static long place_of(const Buffer* buffer, long index) {
  return index + index / buffer->run * buffer->run;
}

/* Plain or shareable memory, in one run, in long ones or in short ones. */
static Buffer* make_buffer(long count, uint64_t state) {
  Buffer* buffer = calloc(1, sizeof *buffer);
  EXPECT(buffer != NULL);
  const long runs[] = {count, count, count, piece, 3};
  buffer->count = count;
  buffer->run = runs[draw(&state, 5)];
  buffer->extent = place_of(buffer, count - 1) + 1;
  buffer->is_shareable = draw(&state, 4) == 0;
  if (buffer->is_shareable) {
    EXPECT(MPI_Alloc_mem(8 * buffer->extent, MPI_INFO_NULL, &buffer->words) == MPI_SUCCESS);
  } else {
    EXPECT((buffer->words = malloc(8 * (size_t)buffer->extent)) != NULL);
  }
  memset(buffer->words, 0xA5, 8 * (size_t)buffer->extent);

  const int run = (int)buffer->run;
  const int lengths[] = {1, (int)count % run};
  const MPI_Aint places[] = {0, count / run * run * 16};
  MPI_Datatype parts[] = {MPI_DATATYPE_NULL, MPI_UINT64_T};
  MPI_Type_vector((int)count / run, run, 2 * run, MPI_UINT64_T, &parts[0]);
  MPI_Type_create_struct(2, lengths, places, parts, &buffer->type);
  MPI_Type_commit(&buffer->type);
  MPI_Type_free(&parts[0]);
  return buffer;
}

static void free_buffer(Buffer* buffer) {
  MPI_Type_free(&buffer->type);
  if (buffer->is_shareable) {
    MPI_Free_mem(buffer->words);
  } else {
    free(buffer->words);
  }
  free(buffer);
}

/* From now on a load or a store in its whole pages is a fault, and a peer's store shows later. */
static void protect(const Buffer* buffer, int access) {
  char* first = (char*)buffer->words + -(uintptr_t)buffer->words % piece;
  const long bytes = ((char*)(buffer->words + buffer->extent) - first) / piece * piece;
  EXPECT(bytes <= 0 || mprotect(first, (size_t)bytes, access) == 0);
}

static void keep_failed(Lane* lane, Buffer* buffer) {
  memset(buffer->words, 0xA5, 8 * (size_t)buffer->extent);
  protect(buffer, PROT_NONE);
  buffer->next = lane->failed;
  lane->failed = buffer;
}

static void check_failed(Lane* lane) {
  for (Buffer* buffer = lane->failed; buffer != NULL; buffer = lane->failed) {
    protect(buffer, PROT_READ | PROT_WRITE);
    for (long index = 0; index < buffer->extent; ++index) {
      EXPECT(buffer->words[index] == untouched);
    }
    lane->failed = buffer->next;
    free_buffer(buffer);
  }
}

static void check_received(const Lane* lane, const Buffer* buffer, const MPI_Status* status) {
  const uint64_t key = key_of(lane, status->MPI_SOURCE, rank);
  const long length = length_of(lane, status->MPI_SOURCE, rank);
  int count = -1;
  MPI_Get_elements(status, buffer->type, &count);
  EXPECT(count == length);
  const uint64_t* word = buffer->words;
  for (long first = 0; first < buffer->count; first += buffer->run, word += buffer->run) {
    for (long index = first; index < first + buffer->run && index < buffer->count; ++index) {
      EXPECT(*word++ == (index < length ? key + (uint64_t)index : untouched));
    }
  }
}

static Buffer* start_send(const Lane* lane, int to, MPI_Request* request) {
  uint64_t key = key_of(lane, rank, to);
  Buffer* buffer = make_buffer(length_of(lane, rank, to), key + 1);
  uint64_t* word = buffer->words;
  for (long first = 0; first < buffer->count; first += buffer->run, word += buffer->run) {
    for (long index = first; index < first + buffer->run && index < buffer->count; ++index) {
      *word++ = key + (uint64_t)index;
    }
  }
  EXPECT((draw(&key, 5) == 0 ? MPI_Issend : MPI_Isend)(buffer->words, 1, buffer->type, to,
                                                       lane->round, lane->communicator,
                                                       request) == MPI_SUCCESS);
  return buffer;
}

static Buffer* start_receive(const Lane* lane, int from, MPI_Request* request) {
  Buffer* buffer = from == MPI_ANY_SOURCE
                       ? make_buffer(longest, key_of(lane, rank, rank))
                       : make_buffer(length_of(lane, from, rank), key_of(lane, from, rank) + 2);
  EXPECT(MPI_Irecv(buffer->words, 1, buffer->type, from, lane->round, lane->communicator,
                   request) == MPI_SUCCESS);
  return buffer;
}

/* Whether a rank is left that has not been heard and is not known to have died. */
static int awaits_anyone(const Lane* lane, const int* is_heard) {
  int count = 0;
  MPI_Group failed = MPI_GROUP_NULL;
  MPI_Group all = MPI_GROUP_NULL;
  MPIX_Comm_ack_failed(lane->communicator, size, &count);
  MPIX_Comm_get_failed(lane->communicator, &failed);
  MPI_Comm_group(lane->communicator, &all);
  int awaited = 0;
  for (int other = 0; other < size; ++other) {
    int place = MPI_UNDEFINED;
    MPI_Group_translate_ranks(all, 1, &other, failed, &place);
    EXPECT(place == MPI_UNDEFINED || is_victim[other]);
    awaited += other != rank && !is_heard[other] && place == MPI_UNDEFINED;
  }
  MPI_Group_free(&failed);
  MPI_Group_free(&all);
  return awaited > 0;
}

static void receive_from_anyone(Lane* lane) {
  int is_heard[most_ranks] = {0};
  while (awaits_anyone(lane, is_heard)) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    Buffer* buffer = start_receive(lane, MPI_ANY_SOURCE, &request);
    int code = MPI_SUCCESS;
    while (class_of(code = MPI_Wait(&request, &status)) == MPIX_ERR_PROC_FAILED_PENDING) {
      if (!awaits_anyone(lane, is_heard)) {
        MPI_Cancel(&request);
      }
    }
    int is_cancelled = 0;
    MPI_Test_cancelled(&status, &is_cancelled);
    if (code == MPI_SUCCESS && !is_cancelled) {
      check_received(lane, buffer, &status);
      EXPECT(is_heard[status.MPI_SOURCE]++ == 0);
      free_buffer(buffer);
    } else {
      EXPECT(code == MPI_SUCCESS || class_of(code) == MPIX_ERR_PROC_FAILED);
      keep_failed(lane, buffer);
    }
  }
}

/* Sends go to the dead too. Each rank's receive is at twice its number, and the send after it. */
static void play_round(Lane* lane) {
  MPI_Request requests[2 * most_ranks];
  Buffer* buffers[2 * most_ranks] = {NULL};
  const int takes_any = (seed + (uint64_t)lane->round) % 4 == 3;
  for (int index = 0; index < 2 * size; ++index) {
    const int place = (2 * rank + index + lane->round) % (2 * size);
    requests[place] = MPI_REQUEST_NULL;
    if (place / 2 != rank && (place % 2 == 1 || !takes_any)) {
      buffers[place] =
          (place % 2 == 1 ? start_send : start_receive)(lane, place / 2, &requests[place]);
    }
  }
  if (takes_any) {
    receive_from_anyone(lane);
  }
  for (;;) {
    int place = MPI_UNDEFINED;
    MPI_Status status;
    const int code = MPI_Waitany(2 * size, requests, &place, &status);
    if (place == MPI_UNDEFINED) {
      EXPECT(code == MPI_SUCCESS);
      return;
    }
    if (code != MPI_SUCCESS) {
      if (class_of(code) != MPIX_ERR_PROC_FAILED || !is_victim[place / 2]) {
        print_error(code);
      }
      EXPECT(class_of(code) == MPIX_ERR_PROC_FAILED && is_victim[place / 2]);
      lane->is_lost[place / 2] = 1;
      keep_failed(lane, buffers[place]);
      continue;
    }
    if (place % 2 == 0) {
      check_received(lane, buffers[place], &status);
    }
    free_buffer(buffers[place]);
  }
}

/* A victim's timer runs out within about one round's time. */
static void* run_lane(void* argument) {
  Lane* lane = argument;
  uint64_t state = seed * 31U + (uint64_t)rank;
  const long deadly_round = draw(&state, last_deadly_round + 1);
  double round_time = 0.003;
  for (lane->round = 0; lane->round < rounds; ++lane->round) {
    if (is_victim[rank] && lane->number == 0 && lane->round == deadly_round) {
      die_after(draw(&state, 1 + (long)(1e6 * round_time)));
    }
    while (is_victim[rank] && lane->round > last_deadly_round + 2) {
      pause();
    }
    const double start = MPI_Wtime();
    play_round(lane);
    round_time = MPI_Wtime() - start;
  }
  for (int other = 0; other < size; ++other) {
    EXPECT(lane->is_lost[other] == is_victim[other]);
  }
  return NULL;
}

int main(int argc, char** argv) {
  seed = strtoull(argv[1], NULL, 10);
  const int threads = (int)strtol(argv[2], NULL, 10);
  if (argc > 3) {
    setenv("WEFT_LAUNCHER_CPUS", "64", 1);
  }
  int provided = 0;
  MPI_Init_thread(NULL, NULL, threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  rank = rank_in(MPI_COMM_WORLD);
  size = size_of(MPI_COMM_WORLD);
  EXPECT(size <= most_ranks && threads <= most_threads);
  uint64_t state = seed;
  for (long left = 1 + draw(&state, size > 4 ? 3 : size > 3 ? 2 : 1); left > 0; --left) {
    is_victim[draw(&state, size)] = 1;
  }

  /* With one thread, nothing is connected before the first round. */
  Lane lanes[most_threads] = {{.communicator = MPI_COMM_WORLD}};
  for (int number = 1; number < threads; ++number) {
    lanes[number].number = number;
    EXPECT(MPI_Comm_dup(MPI_COMM_WORLD, &lanes[number].communicator) == MPI_SUCCESS);
  }
  for (int number = 1; number < threads; ++number) {
    EXPECT(pthread_create(&lanes[number].thread, NULL, run_lane, &lanes[number]) == 0);
  }
  run_lane(&lanes[0]);
  for (int number = 0; number < threads; ++number) {
    if (number > 0) {
      pthread_join(lanes[number].thread, NULL);
      MPI_Comm_free(&lanes[number].communicator);
    }
    check_failed(&lanes[number]);
  }
  const int deaths = failed_count(MPI_COMM_WORLD);
  EXPECT(MPI_Finalize() == MPI_SUCCESS);
  printf("outlived %d\n", deaths);
  return 0;
}
