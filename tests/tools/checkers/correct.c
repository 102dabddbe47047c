/* A correct program that gets data in every way, into fresh memory from malloc, and branches on
 * each value. Its arguments name the parts to run. It also sends uninitialised bytes, as programs
 * do with padding, through the same paths first. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../programs/expect.h"

#define WORLD MPI_COMM_WORLD
#define EACH_COUNT(count) for (int turn = 0, count = counts[0]; count != 0; count = counts[++turn])

/* Of ints: one line, a ring, a cell, parts, a stage, and a copy that both sides share. */
static const int counts[] = {1, 4, 100, 2000, 12000, 40000, 262144, 0};
static int rank;
static int ranks;
static int left;
static int right;
static char* own_path;

static int* fresh(int count) {
  return malloc(count * sizeof(int));
}

static int* filled(int count, int first) {
  int* values = fresh(count);
  for (int index = 0; index < count; ++index) {
    values[index] = first + index;
  }
  return values;
}

static void expect_values(const int* values, int count, int stride, int first) {
  for (int index = 0; index < count; ++index) {
    EXPECT(values[index * stride] == first + index);
  }
}

static void expect_and_free(int* values, int count, int stride, int first) {
  expect_values(values, count, stride, first);
  free(values);
}

static MPI_Datatype every_other(int count) {
  MPI_Datatype type;
  MPI_Type_vector(count, 1, 2, MPI_INT, &type);
  MPI_Type_commit(&type);
  return type;
}

static void exchange(const void* out, int count, void* in, int room, MPI_Datatype type, int tag) {
  MPI_Sendrecv(out, count, MPI_INT, right, tag, in, room, type, left, tag, WORLD,
               MPI_STATUS_IGNORE);
}

static void messages(void) {
  EACH_COUNT(count) {
    int* out = filled(count, rank);
    int* unset = fresh(count);
    int* in = fresh(count);
    exchange(unset, count, in, count, MPI_INT, 0);
    free(in);
    /* The count is larger than the memory, but the message fits. */
    exchange(out, count, in = fresh(count), 2 * count + 100, MPI_INT, 0);
    expect_and_free(in, count, 1, left);

    MPI_Datatype gapped = every_other(count);
    exchange(out, count, in = fresh(2 * count - 1), 1, gapped, 0);
    expect_and_free(in, count, 2, left);
    MPI_Type_free(&gapped);

    MPI_Request requests[2];
    MPI_Recv_init(in = fresh(count), count, MPI_INT, right, 1, WORLD, &requests[0]);
    MPI_Send_init(out, count, MPI_INT, left, 1, WORLD, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    expect_and_free(in, count, 1, right);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    /* A buffer may go once the program knows that its request is complete. */
    MPI_Message message;
    MPI_Issend(out, count, MPI_INT, right, 2, WORLD, &requests[1]);
    MPI_Mprobe(left, 2, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in = fresh(count), count, MPI_INT, &message, &requests[0]);
    for (int done = 0; !done;) {
      MPI_Request_get_status(requests[0], &done, MPI_STATUS_IGNORE);
    }
    expect_and_free(in, count, 1, left);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

    MPI_Isendrecv_replace(out, count, MPI_INT, right, 3, left, 3, WORLD, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    expect_and_free(out, count, 1, left);
    free(unset);
  }
  /* The gap of this type holds red zones. */
  int* parts[2] = {fresh(4), fresh(4)};
  MPI_Aint places[2];
  MPI_Get_address(parts[0], &places[0]);
  MPI_Get_address(parts[1], &places[1]);
  MPI_Datatype apart;
  MPI_Type_create_hindexed_block(2, 4, places, MPI_INT, &apart);
  MPI_Type_commit(&apart);
  int* out = filled(8, rank);
  exchange(out, 8, MPI_BOTTOM, 1, apart, 4);
  MPI_Bcast(MPI_BOTTOM, 1, apart, 0, WORLD);
  expect_and_free(parts[0], 4, 1, ranks - 1);
  expect_and_free(parts[1], 4, 1, ranks + 3);
  MPI_Type_free(&apart);
  /* Nobody's buffer is never touched, and an error is thrown through the sanitizer's frames. */
  MPI_Sendrecv(out + 8, 8, MPI_INT, MPI_PROC_NULL, 0, out + 8, 8, MPI_INT, MPI_PROC_NULL, 0, WORLD,
               MPI_STATUS_IGNORE);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  EXPECT(MPI_Send(out, 1, MPI_INT, ranks, 0, WORLD) != MPI_SUCCESS);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
  free(out);
}

static void partitions(void) {
  EACH_COUNT(count) {
    int* out = filled(2 * count, rank);
    int* in = fresh(2 * count);
    MPI_Request requests[2];
    MPI_Precv_init(in, 2, count, MPI_INT, left, 0, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Psend_init(out, 2, count, MPI_INT, right, 0, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready(0, requests[1]);
    for (int arrived = 0; !arrived;) {
      MPI_Parrived(requests[0], 0, &arrived);
    }
    expect_values(in, count, 1, left);
    MPI_Pready(1, requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    expect_and_free(in, 2 * count, 1, left);
    free(out);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
  }
}

static void take_larger(void* in, void* inout, int* count, MPI_Datatype* type) {
  (void)type;
  for (int index = 0; index < *count; ++index) {
    if (((int*)in)[index] > ((int*)inout)[index]) {
      ((int*)inout)[index] = ((int*)in)[index];
    }
  }
}

static void collectives(void) {
  MPI_Op larger;
  MPI_Op_create(take_larger, 1, &larger);
  MPI_Comm ring;
  MPI_Dist_graph_create_adjacent(WORLD, 1, &left, MPI_UNWEIGHTED, 1, &right, MPI_UNWEIGHTED,
                                 MPI_INFO_NULL, 0, &ring);
  EACH_COUNT(whole) {
    const int count = (whole + ranks - 1) / ranks;
    const int all = count * ranks;
    int* unset = fresh(all);
    int* in = fresh(all);
    MPI_Alltoall(unset, count, MPI_INT, in, count, MPI_INT, WORLD);
    MPI_Allgather(unset, count, MPI_INT, in, count, MPI_INT, WORLD);
    MPI_Bcast(unset, all, MPI_INT, ranks - 1, WORLD);
    free(unset);
    free(in);

    int* out = filled(all, rank);
    int* own = filled(count, rank * count);
    MPI_Request request;
    MPI_Bcast(in = rank == 0 ? filled(all, 7) : fresh(all), all, MPI_INT, 0, WORLD);
    expect_and_free(in, all, 1, 7);
    MPI_Allreduce(out, in = fresh(all), all, MPI_INT, larger, WORLD);
    expect_and_free(in, all, 1, ranks - 1);
    MPI_Iallreduce(out, in = fresh(all), all, MPI_INT, MPI_MAX, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_and_free(in, all, 1, ranks - 1);
    MPI_Allgather_init(own, count, MPI_INT, in = fresh(all), count, MPI_INT, WORLD, MPI_INFO_NULL,
                       &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_and_free(in, all, 1, 0);
    MPI_Request_free(&request);
    MPI_Gather(own, count, MPI_INT, in = fresh(rank == 0 ? all : 1), count, MPI_INT, 0, WORLD);
    expect_and_free(in, rank == 0 ? all : 0, 1, 0);
    MPI_Scatter(rank == 0 ? out : own, count, MPI_INT, in = fresh(count), count, MPI_INT, 0, WORLD);
    expect_and_free(in, count, 1, rank * count);
    MPI_Reduce_scatter_block(out, in = fresh(count), count, MPI_INT, MPI_MIN, WORLD);
    expect_and_free(in, count, 1, rank * count);
    MPI_Exscan(out, in = fresh(rank == 0 ? 1 : all), all, MPI_INT, MPI_MAX, WORLD);
    expect_and_free(in, rank == 0 ? 0 : all, 1, rank - 1);
    MPI_Alltoall(out, count, MPI_INT, in = fresh(all), count, MPI_INT, WORLD);
    expect_values(in + left * count, count, 1, left + rank * count);
    free(in);
    MPI_Neighbor_allgather(out, all, MPI_INT, in = fresh(all), all, MPI_INT, ring);
    expect_and_free(in, all, 1, left);
    free(own);
    free(out);
  }
  MPI_Comm_free(&ring);
  MPI_Op_free(&larger);
}

/* Each rank has `count` ints at `memory`, and its right neighbour's are at `there`. */
static void use_window(MPI_Win window, int* memory, int count, MPI_Aint there) {
  int* out = filled(count, rank);
  int* in = fresh(count);
  MPI_Win_fence(0, window);
  MPI_Put(in, count, MPI_INT, right, there, count, MPI_INT, window);
  MPI_Win_fence(0, window);
  memcpy(memory, in, count * sizeof(int));
  MPI_Win_fence(0, window);
  MPI_Put(out, count, MPI_INT, right, there, count, MPI_INT, window);
  MPI_Win_fence(0, window);
  expect_values(memory, count, 1, left);
  MPI_Get(in, count + 100, MPI_INT, right, there, count, MPI_INT, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  expect_and_free(in, count, 1, rank);

  MPI_Request request;
  MPI_Win_lock_all(0, window);
  MPI_Get_accumulate(out, count, MPI_INT, in = fresh(count), count, MPI_INT, right, there, count,
                     MPI_INT, MPI_MAX, window);
  MPI_Win_flush(right, window);
  expect_and_free(in, count, 1, rank);
  MPI_Rget(in = fresh(count), count, MPI_INT, right, there, count, MPI_INT, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  expect_and_free(in, count, 1, rank);
  /* A flush completes an operation whose request is still there. */
  MPI_Rget(in = fresh(count), count, MPI_INT, right, there, count, MPI_INT, window, &request);
  MPI_Win_flush_all(window);
  expect_and_free(in, count, 1, rank);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Compare_and_swap(out, &rank, in = fresh(1), MPI_INT, right, there, window);
  MPI_Win_unlock_all(window);
  expect_and_free(in, 1, 1, rank);
  free(out);
  MPI_Barrier(WORLD);
}

static void windows(void) {
  MPI_Comm node;
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  for (int count = 1; count <= 40000; count *= 200) {
    const MPI_Aint size = count * sizeof(int);
    MPI_Win window;
    int* memory = fresh(count);
    MPI_Win_create(memory, size, 1, MPI_INFO_NULL, WORLD, &window);
    use_window(window, memory, count, 0);
    MPI_Win_free(&window);

    MPI_Aint here = 0;
    MPI_Aint there = 0;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_attach(window, memory, size);
    MPI_Get_address(memory, &here);
    MPI_Sendrecv(&here, 1, MPI_AINT, left, 0, &there, 1, MPI_AINT, right, 0, WORLD,
                 MPI_STATUS_IGNORE);
    use_window(window, memory, count, there);
    MPI_Win_free(&window);
    free(memory);

    MPI_Alloc_mem(size, MPI_INFO_NULL, &memory);
    MPI_Win_create(memory, size, 1, MPI_INFO_NULL, WORLD, &window);
    use_window(window, memory, count, 0);
    MPI_Win_free(&window);
    MPI_Free_mem(memory);

    MPI_Win_allocate(size, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    use_window(window, memory, count, 0);
    MPI_Win_free(&window);

    if (size_of(node) == ranks) {
      MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, WORLD, &memory, &window);
      use_window(window, memory, count, 0);
      MPI_Win_free(&window);
    }
  }
  MPI_Comm_free(&node);
}

static void forking(void) {
  MPI_Win window;
  int* memory = NULL;
  MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, WORLD, &memory, &window);
  *memory = 5;
  const pid_t child = fork();
  if (child == 0) {
    execl("/bin/sh", "sh", "-c", *memory == 5 ? "exit 5" : "exit 1", NULL);
  }
  int status = 0;
  EXPECT(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 5);
  MPI_Win_free(&window);
}

static void files(void) {
  EACH_COUNT(count) {
    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    MPI_Datatype own;
    MPI_Type_create_resized(MPI_INT, 0, ranks * sizeof(int), &own);
    MPI_Type_commit(&own);
    MPI_File_set_view(file, rank * sizeof(int), MPI_INT, own, turn % 2 ? "external32" : "native",
                      MPI_INFO_NULL);
    int* out = filled(count, rank);
    MPI_File_write_at_all(file, 0, out, count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Request request;
    MPI_File_iwrite_at(file, 0, out, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(out);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_sync(file);

    int* in = NULL;
    MPI_File_read_at_all(file, 0, in = fresh(count), count, MPI_INT, MPI_STATUS_IGNORE);
    expect_and_free(in, count, 1, rank);
    /* The file ends before the memory does. */
    MPI_File_read_at(file, 0, in = fresh(count), count + 100, MPI_INT, MPI_STATUS_IGNORE);
    expect_and_free(in, count, 1, rank);
    MPI_Datatype gapped = every_other(count);
    MPI_File_iread_at(file, 0, in = fresh(2 * count - 1), 1, gapped, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_and_free(in, count, 2, rank);
    MPI_Type_free(&gapped);
    MPI_Type_free(&own);
    MPI_File_close(&file);
  }
}

static void* exchange_on_thread(void* tag) {
  for (int count = 1; count < 100000; count *= 10) {
    int* out = filled(count, rank);
    int* in = fresh(count);
    exchange(out, count, in, count, MPI_INT, *(int*)tag);
    expect_and_free(in, count, 1, left);
    free(out);
  }
  return NULL;
}

static void threads(void) {
  pthread_t started[3];
  int tags[3] = {10, 11, 12};
  for (int index = 0; index < 3; ++index) {
    pthread_create(&started[index], NULL, exchange_on_thread, &tags[index]);
  }
  for (int index = 0; index < 3; ++index) {
    pthread_join(started[index], NULL);
  }
}

static void spawn(void) {
  MPI_Comm children;
  MPI_Comm_spawn(own_path, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &children,
                 MPI_ERRCODES_IGNORE);
  merge_and_use(children, 0);
  MPI_Comm_disconnect(&children);
}

static void use_session(void) {
  MPI_Session session;
  MPI_Group group;
  MPI_Comm everyone;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "later", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &everyone);
  int highest = rank;
  MPI_Allreduce(MPI_IN_PLACE, &highest, 1, MPI_INT, MPI_MAX, everyone);
  EXPECT(highest == ranks - 1);
  MPI_Comm_free(&everyone);
  MPI_Group_free(&group);
  MPI_Session_finalize(&session);
}

static int is_named(char** argv, const char* part) {
  while (*argv != NULL && strcmp(*argv, part) != 0) {
    ++argv;
  }
  return *argv != NULL;
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, is_named(argv, "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &provided);
  own_path = argv[0];
  rank = rank_in(WORLD);
  ranks = size_of(WORLD);
  left = (rank + ranks - 1) % ranks;
  right = (rank + 1) % ranks;
  MPI_Comm parent;
  MPI_Comm_get_parent(&parent);
  if (parent != MPI_COMM_NULL) {
    merge_and_use(parent, 1);
    MPI_Comm_disconnect(&parent);
  }
  const struct {
    const char* name;
    void (*run)(void);
  } parts[] = {{"messages", messages},
               {"partitions", partitions},
               {"collectives", collectives},
               {"windows", windows},
               {"fork", forking},
               {"files", files},
               {"threads", threads},
               {"spawn", spawn}};
  int done = 0;
  for (size_t index = 0; index < sizeof parts / sizeof *parts; ++index) {
    if (is_named(argv, parts[index].name)) {
      parts[index].run();
      ++done;
    }
  }
  MPI_Finalize();
  if (is_named(argv, "session")) {
    use_session();
    ++done;
  }
  if (rank == 0 && argc > 1) {
    printf("%d parts\n", done);
  }
  return 0;
}
