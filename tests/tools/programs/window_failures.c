/* window_failures BTL_FILE SCENE: a rank's one-sided calls fail half way, and it carries on. The
 * file is the loaded btl of windows/failing_btl.c. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "expect.h"

enum { cells = 1 << 20, short_count = 20000, target = 1 };

static void (*fail_send)(int number);
static void (*fail_connection)(int rank);
static MPI_Win window;
static int memory[cells];
static int result[cells];
static int zeros[cells];

static void expect_failure(int code) {
  int error_class = MPI_SUCCESS;
  MPI_Error_class(code, &error_class);
  EXPECT(error_class == MPI_ERR_OTHER);
}

static void succeed(int code) {
  EXPECT(code == MPI_SUCCESS);
}

static int cell_of(int rank, int cell) {
  int value = -1;
  succeed(MPI_Get(&value, 1, MPI_INT, rank, cell, 1, MPI_INT, window));
  succeed(MPI_Win_flush(rank, window));
  return value;
}

/* Answers to the failed call are still on their way, and must go nowhere. */
static void expect_result_left_alone(int code) {
  expect_failure(code);
  memset(result, 0, sizeof result);
  EXPECT(cell_of(target, 77) == 77);
  EXPECT(memcmp(result, zeros, sizeof result) == 0);
}

static void fetches(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  succeed(MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window));
  /* The first operation asks the target about its memory. */
  fail_send(1);
  expect_result_left_alone(MPI_Get(result, 9, MPI_INT, target, 0, 9, MPI_INT, window));
  fail_send(1);
  expect_result_left_alone(MPI_Get(result, 9, MPI_INT, target, 0, 9, MPI_INT, window));
  fail_send(2);
  expect_result_left_alone(
      MPI_Rget(result, cells, MPI_INT, target, 0, cells, MPI_INT, window, &request));
  fail_send(3);
  expect_result_left_alone(MPI_Get_accumulate(zeros, short_count, MPI_INT, result, short_count,
                                              MPI_INT, target, 0, short_count, MPI_INT, MPI_SUM,
                                              window));
  succeed(MPI_Win_unlock(target, window));
}

static void description(void) {
  for (int block = 0; block < short_count; ++block) {
    result[block] = block * 7919 % short_count;
  }
  MPI_Datatype shuffled = MPI_DATATYPE_NULL;
  MPI_Type_create_indexed_block(short_count, 1, result, MPI_INT, &shuffled);
  MPI_Type_commit(&shuffled);
  int* got = result + short_count;
  succeed(MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window));
  EXPECT(cell_of(target, 5) == 5);
  fail_send(2);
  expect_failure(MPI_Get(got, short_count, MPI_INT, target, 0, 1, shuffled, window));
  succeed(MPI_Get(got, short_count, MPI_INT, target, 0, 1, shuffled, window));
  succeed(MPI_Win_unlock(target, window));
  EXPECT(memcmp(got, result, short_count * sizeof(int)) == 0);
  MPI_Type_free(&shuffled);
}

/* Each call fails once and is tried again, and each update counts once. */
static void retries(void) {
  const int one = 1;
  int before = -1;
  for (int round = 0; round < 2; ++round) {
    fail_send(1);
    expect_failure(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window));
    succeed(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window));
    succeed(MPI_Accumulate(&one, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_SUM, window));
    fail_send(1);
    expect_failure(MPI_Win_flush(target, window));
    fail_send(1);
    expect_failure(MPI_Fetch_and_op(&one, &before, MPI_INT, target, 0, MPI_SUM, window));
    succeed(MPI_Fetch_and_op(&one, &before, MPI_INT, target, 0, MPI_SUM, window));
    succeed(MPI_Win_flush(target, window));
    EXPECT(before == 2 * round + 1);
    fail_send(1);
    expect_failure(MPI_Win_unlock(target, window));
    succeed(MPI_Win_unlock(target, window));
  }
}

static void lock_each_alone(void) {
  for (int rank = 0; rank < size_of(MPI_COMM_WORLD); ++rank) {
    succeed(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window));
    EXPECT(cell_of(rank, 5) == 5);
    succeed(MPI_Win_unlock(rank, window));
  }
}

static void all_locks(void) {
  int value = -1;
  succeed(MPI_Win_lock_all(0, window));
  EXPECT(cell_of(2, 5) == 5);
  fail_send(1);
  expect_failure(MPI_Get(&value, 1, MPI_INT, target, 5, 1, MPI_INT, window));
  succeed(MPI_Win_unlock_all(window));
  lock_each_alone();
  succeed(MPI_Win_lock_all(0, window));
  EXPECT(cell_of(1, 5) + cell_of(2, 5) + cell_of(3, 5) == 15 && value == -1);
  /* A first put may leave at once, but a second waits for the flush. */
  succeed(MPI_Put(&memory[4], 1, MPI_INT, 2, 4, 1, MPI_INT, window));
  succeed(MPI_Put(&memory[5], 1, MPI_INT, 2, 5, 1, MPI_INT, window));
  fail_send(1);
  expect_failure(MPI_Win_unlock_all(window));
  succeed(MPI_Win_unlock_all(window));
  lock_each_alone();
}

/* Rank 0 has no parent in the tree of locks, so another rank plays this. */
static void tree(void) {
  const int self = rank_in(MPI_COMM_WORLD);
  fail_send(1);
  expect_failure(MPI_Win_lock_all(0, window));
  succeed(MPI_Win_lock_all(0, window));
  succeed(MPI_Win_unlock_all(window));
  fail_send(1);
  expect_failure(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, self, 0, window));
  lock_each_alone();
}

/* All ranks take part. Making the window has not connected rank 0 to the stranger. */
static void notices(int rank) {
  const int stranger = 5;
  const int value = 42;
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Win_get_group(window, &all);
  if (rank == 0) {
    fail_connection(stranger);
    expect_failure(MPI_Win_post(all, 0, window));
  }
  succeed(MPI_Win_post(all, 0, window));
  succeed(MPI_Win_start(all, 0, window));
  if (rank == 0) {
    succeed(MPI_Put(&value, 1, MPI_INT, target, 0, 1, MPI_INT, window));
    fail_send(1);
    expect_failure(MPI_Win_complete(window));
  }
  succeed(MPI_Win_complete(window));
  succeed(MPI_Win_wait(window));
  EXPECT(memory[0] == (rank == target ? value : 0));
  MPI_Group_free(&all);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  void* btl = dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD);
  EXPECT(btl != NULL);
  *(void**)&fail_send = dlsym(btl, "fail_send");
  *(void**)&fail_connection = dlsym(btl, "fail_connection");
  for (int cell = 0; cell < cells; ++cell) {
    memory[cell] = cell;
  }
  MPI_Win_create(memory, sizeof memory, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);

  const int rank = rank_in(MPI_COMM_WORLD);
  const struct {
    const char* name;
    void (*play)(void);
  } solos[] = {{"fetches", fetches},
               {"description", description},
               {"retries", retries},
               {"all_locks", all_locks}};
  for (size_t solo = 0; rank == 0 && solo < sizeof solos / sizeof *solos; ++solo) {
    if (strcmp(argv[2], solos[solo].name) == 0) {
      solos[solo].play();
      puts(argv[2]);
    }
  }
  if (strcmp(argv[2], "notices") == 0) {
    notices(rank);
    printf("%s", rank == 0 ? "notices\n" : "");
  }
  if (strcmp(argv[2], "tree") == 0 && rank == 2) {
    tree();
    puts("tree");
  }
  MPI_Win_free(&window);
  MPI_Finalize();
  return 0;
}
