/* Long messages between ranks of one node, in the scene that the argument names. Every byte is
 * checked. Each rank sends to the next one round a ring, and in some scenes the other way too. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "expect.h"

enum { kib = 1024, guard = 0xEE };
#define WORLD MPI_COMM_WORLD

static int rank;
static _Thread_local int next;
static _Thread_local int previous;

static void face(int direction) {
  const int ranks = size_of(WORLD);
  next = (rank + ranks + direction) % ranks;
  previous = (rank + ranks - direction) % ranks;
}

static unsigned char byte_of(int sender, int tag, long place) {
  return (unsigned char)(place + place / 251 + 31L * sender + 7L * tag);
}

static unsigned char* written(int tag, long size) {
  unsigned char* bytes = malloc(size);
  for (long place = 0; place < size; ++place) {
    bytes[place] = byte_of(rank, tag, place);
  }
  return bytes;
}

static unsigned char* blank(long size) {
  return memset(malloc(size + 1), guard, size + 1);
}

static void check_and_free(unsigned char* bytes, int tag, long size) {
  long place = 0;
  while (place < size && bytes[place] == byte_of(previous, tag, place)) {
    ++place;
  }
  EXPECT(place == size && bytes[size] == guard);
  free(bytes);
}

/* The receive has `room` bytes. If it is `late`, a probe has seen the message first. */
static void pass(int tag, int size, int room, int late) {
  unsigned char* out = written(tag, size);
  unsigned char* in = blank(room);
  MPI_Request send = MPI_REQUEST_NULL;
  MPI_Request receive = MPI_REQUEST_NULL;
  MPI_Status status;
  if (!late) {
    MPI_Irecv(in, room, MPI_BYTE, previous, tag, WORLD, &receive);
  }
  MPI_Isend(out, size, MPI_BYTE, next, tag, WORLD, &send);
  if (late) {
    int count = 0;
    MPI_Probe(previous, tag, WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    EXPECT(count == size);
    MPI_Irecv(in, room, MPI_BYTE, previous, tag, WORLD, &receive);
  }
  int error_class = -1;
  MPI_Error_class(MPI_Wait(&receive, &status), &error_class);
  EXPECT(error_class == (room < size ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
  EXPECT(MPI_Wait(&send, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  check_and_free(in, tag, room);
  free(out);
}

static void* sizes(void* tag) {
  for (int limit = 8 * kib; limit <= 512 * kib; limit *= 2) {
    for (int size = limit - 1; size <= limit + 1; ++size) {
      face(size % 2 == 0 ? 1 : -1);
      pass(*(int*)tag, size, size, size % 2);
    }
    pass(*(int*)tag, limit + 100, limit / 2 + 3, 0);
    pass(*(int*)tag, limit - 100, limit / 2 + 3, 1);
  }
  return NULL;
}

static void threads(void) {
  pthread_t others[2];
  int tags[] = {0, 1, 2};
  pthread_create(&others[0], NULL, sizes, &tags[1]);
  pthread_create(&others[1], NULL, sizes, &tags[2]);
  sizes(&tags[0]);
  pthread_join(others[0], NULL);
  pthread_join(others[1], NULL);
}

/* All are sent before the first is received, and the last is received first. */
static void reversed(int count, int size) {
  MPI_Request* sends = malloc(count * sizeof(MPI_Request));
  unsigned char** out = malloc(count * sizeof *out);
  for (int tag = 0; tag < count; ++tag) {
    out[tag] = written(tag, size);
    MPI_Isend(out[tag], size, MPI_BYTE, next, tag, WORLD, &sends[tag]);
  }
  for (int tag = count - 1; tag >= 0; --tag) {
    unsigned char* in = blank(size);
    MPI_Recv(in, size, MPI_BYTE, previous, tag, WORLD, MPI_STATUS_IGNORE);
    check_and_free(in, tag, size);
  }
  for (int tag = 0; tag < count; ++tag) {
    MPI_Wait(&sends[tag], MPI_STATUS_IGNORE);
    free(out[tag]);
  }
  free(out);
  free(sends);
}

/* Runs of 5,000 bytes go to runs of 7,000. */
static void runs(void) {
  enum { size = 5 * 7 * 20 * 1000 };
  MPI_Datatype from = MPI_DATATYPE_NULL;
  MPI_Datatype to = MPI_DATATYPE_NULL;
  MPI_Type_vector(size / 5000, 5000, 5001, MPI_BYTE, &from);
  MPI_Type_vector(size / 7000, 7000, 7003, MPI_BYTE, &to);
  MPI_Type_commit(&from);
  MPI_Type_commit(&to);
  unsigned char* out = written(0, 2L * size);
  unsigned char* in = blank(2L * size);
  MPI_Sendrecv(out, 1, from, next, 0, in, 1, to, previous, 0, WORLD, MPI_STATUS_IGNORE);
  for (long place = 0; place < size; ++place) {
    EXPECT(in[place + place / 7000 * 3] == byte_of(previous, 0, place + place / 5000));
  }
  EXPECT(in[7000] == guard);
  MPI_Type_free(&from);
  MPI_Type_free(&to);
  free(out);
  free(in);
}

/* Every other byte, which must be packed. */
static void packed(int size) {
  MPI_Datatype alternate = MPI_DATATYPE_NULL;
  MPI_Type_vector(size, 1, 2, MPI_BYTE, &alternate);
  MPI_Type_commit(&alternate);
  unsigned char* out = written(0, 2L * size);
  unsigned char* in = blank(size);
  MPI_Sendrecv(out, 1, alternate, next, 0, in, size, MPI_BYTE, previous, 0, WORLD,
               MPI_STATUS_IGNORE);
  for (long place = 0; place < size; ++place) {
    EXPECT(in[place] == byte_of(previous, 0, 2 * place));
  }
  MPI_Type_free(&alternate);
  free(out);
  free(in);
}

static void await_step(const int* step, int wanted) {
  while (__atomic_load_n(step, __ATOMIC_ACQUIRE) != wanted) {
    sched_yield();
  }
}

/* Rank 0 makes no MPI call from its MPI_Isend until rank 1 has all of the message. */
static void absent(int size) {
  int* step = NULL;
  MPI_Aint window_size = 0;
  int unit = 0;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_shared(sizeof *step, 1, MPI_INFO_NULL, WORLD, &step, &window);
  *step = 0;
  MPI_Win_shared_query(window, 0, &window_size, &unit, &step);
  MPI_Barrier(WORLD);
  if (rank == 0) {
    MPI_Request send = MPI_REQUEST_NULL;
    unsigned char* out = written(0, size);
    MPI_Isend(out, size, MPI_BYTE, 1, 0, WORLD, &send);
    __atomic_store_n(step, 1, __ATOMIC_RELEASE);
    await_step(step, 2);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    free(out);
  } else if (rank == 1) {
    unsigned char* in = blank(size);
    await_step(step, 1);
    MPI_Recv(in, size, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    check_and_free(in, 0, size);
    __atomic_store_n(step, 2, __ATOMIC_RELEASE);
  }
  MPI_Win_free(&window);
}

int main(int argc, char** argv) {
  const char* scene = argv[1];
  const int count = argc > 2 ? atoi(argv[2]) : 0;
  const int size = argc > 3 ? atoi(argv[3]) : 0;
  int provided = 0;
  if (getenv("PRETEND_CPUS") != NULL) {
    setenv("WEFT_LAUNCHER_CPUS", getenv("PRETEND_CPUS"), 1);
  }
  MPI_Init_thread(&argc, &argv, strcmp(scene, "threads") == 0 ? MPI_THREAD_MULTIPLE : 0, &provided);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  rank = rank_in(WORLD);
  face(1);
  if (strcmp(scene, "sizes") == 0) {
    sizes(&(int){0});
    runs();
  } else if (strcmp(scene, "threads") == 0) {
    threads();
  } else if (strcmp(scene, "reversed") == 0) {
    reversed(count, size);
  } else if (strcmp(scene, "packed") == 0) {
    packed(size);
  } else if (strcmp(scene, "absent") == 0) {
    absent(size);
  } else {
    EXPECT(strcmp(scene, "repeated") == 0);
    for (int tag = 0; tag < count; ++tag) {
      pass(tag, size, size, 0);
    }
  }
  MPI_Finalize();
  return 0;
}
