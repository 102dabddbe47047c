/* Prints the network frames of the busiest rank for each way to make, use and free a window. */
#include "frames.h"

enum { CELLS = 4096 };

static int self;
static int ranks;
static int right;
static int left;
static long memory[CELLS];
static const long one = 1;
static MPI_Win window;
static MPI_Comm node;
static MPI_Info fine_grained;

static void put_to(int target) {
  MPI_Put(&one, 1, MPI_LONG, target, 0, 1, MPI_LONG, window);
}

static void create(void) {
  MPI_Win_create(memory, sizeof memory, sizeof one, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
}

static void create_for_atomics(void) {
  MPI_Win_create(memory, self == 1 ? 0 : sizeof memory, sizeof one, fine_grained, MPI_COMM_WORLD,
                 &window);
}

static void allocate(void) {
  void* base = NULL;
  MPI_Win_allocate(sizeof memory, sizeof one, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
}

static void allocate_on_the_last_rank(void) {
  void* base = NULL;
  MPI_Win_allocate(self == ranks - 1 ? 8 : 0, 1 + self, MPI_INFO_NULL, MPI_COMM_WORLD, &base,
                   &window);
}

static void query_the_first_memory(void) {
  MPI_Aint size = 0;
  int unit = ranks;
  void* base = NULL;
  if (self == 0) {
    MPI_Win_shared_query(window, MPI_PROC_NULL, &size, &unit, &base);
  }
  EXPECT(unit == ranks);
}

static void allocate_shared_and_free(void) {
  void* base = NULL;
  MPI_Win_allocate_shared(sizeof memory, 1, MPI_INFO_NULL, node, &base, &window);
  MPI_Win_free(&window);
}

static void create_dynamic(void) {
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
}

static void attach_put_detach(void) {
  MPI_Aint own = 0;
  MPI_Aint theirs = 0;
  MPI_Win_attach(window, memory, sizeof memory);
  MPI_Get_address(memory, &own);
  MPI_Sendrecv(&own, 1, MPI_AINT, left, 0, &theirs, 1, MPI_AINT, right, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Win_fence(0, window);
  MPI_Put(&one, 1, MPI_LONG, right, theirs, 1, MPI_LONG, window);
  MPI_Win_fence(0, window);
  MPI_Win_detach(window, memory);
}

static void free_window(void) {
  MPI_Win_free(&window);
}

static void set_info(void) {
  MPI_Win_set_info(window, fine_grained);
}

static void empty_fence(void) {
  MPI_Win_fence(0, window);
}

static void fences_round_a_put(void) {
  MPI_Win_fence(0, window);
  put_to(right);
  MPI_Win_fence(0, window);
  EXPECT(memory[0] == 1);
}

static void fences_with_assertions(void) {
  MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
  put_to(right);
  MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOSUCCEED, window);
}

static void fences_round_an_atomic(void) {
  MPI_Win_fence(0, window);
  if (right != 1) {
    MPI_Accumulate(&one, 1, MPI_LONG, right, 1, 1, MPI_LONG, MPI_SUM, window);
  }
  MPI_Win_fence(0, window);
  EXPECT(memory[1] == (self == 1 ? 0 : 1));
}

static void post_start_complete_wait(void) {
  const int both[] = {left, right};
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group neighbours = MPI_GROUP_NULL;
  MPI_Win_get_group(window, &all);
  MPI_Group_incl(all, 2, both, &neighbours);
  MPI_Win_post(neighbours, 0, window);
  MPI_Win_start(neighbours, 0, window);
  put_to(right);
  MPI_Win_complete(window);
  MPI_Win_wait(window);
  MPI_Group_free(&neighbours);
  MPI_Group_free(&all);
}

static void lock_put_unlock(int kind) {
  MPI_Win_lock(kind, right, 0, window);
  put_to(right);
  MPI_Win_unlock(right, window);
}

static void shared_lock_by_all(void) {
  lock_put_unlock(MPI_LOCK_SHARED);
}

static void exclusive_lock_by_all(void) {
  lock_put_unlock(MPI_LOCK_EXCLUSIVE);
}

static void exclusive_lock_again(void) {
  exclusive_lock_by_all();
}

static void exclusive_lock_by_one(void) {
  if (self == ranks / 2) {
    exclusive_lock_by_all();
  }
}

static void lock_all_by_all(void) {
  MPI_Win_lock_all(0, window);
  put_to(right);
  MPI_Win_unlock_all(window);
}

static void lock_all_again(void) {
  lock_all_by_all();
}

static void lock_all_by_one(void) {
  if (self == ranks - 1) {
    lock_all_by_all();
  }
}

static void lock_all_after_exclusive_locks(void) {
  lock_all_by_all();
}

static void put_flush_all(void) {
  put_to(right);
  MPI_Win_flush_all(window);
}

static void get_flush_local_all(void) {
  long value = 0;
  MPI_Get(&value, 1, MPI_LONG, right, 0, 1, MPI_LONG, window);
  MPI_Win_flush_local_all(window);
  EXPECT(value == 1);
}

static void long_put_flush(void) {
  static const long zeros[CELLS / 2];
  MPI_Put(zeros, CELLS / 2, MPI_LONG, right, CELLS / 2, CELLS / 2, MPI_LONG, window);
  MPI_Win_flush(right, window);
}

static void idle_flushes_and_sync(void) {
  MPI_Win_flush_all(window);
  MPI_Win_flush_local_all(window);
  MPI_Win_sync(window);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  self = rank_in(MPI_COMM_WORLD);
  ranks = size_of(MPI_COMM_WORLD);
  right = (self + 1) % ranks;
  left = (self + ranks - 1) % ranks;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Info_create(&fine_grained);
  MPI_Info_set(fine_grained, "mpi_accumulate_granularity", "8");

  PRINT_FRAMES(create);
  PRINT_FRAMES(set_info);
  PRINT_FRAMES(empty_fence);
  PRINT_FRAMES(fences_round_a_put);
  PRINT_FRAMES(fences_with_assertions);
  PRINT_FRAMES(post_start_complete_wait);
  PRINT_FRAMES(shared_lock_by_all);
  PRINT_FRAMES(lock_all_by_one);
  PRINT_FRAMES(lock_all_by_all);
  PRINT_FRAMES(lock_all_again);
  PRINT_FRAMES(exclusive_lock_by_one);
  PRINT_FRAMES(exclusive_lock_by_all);
  PRINT_FRAMES(exclusive_lock_again);
  PRINT_FRAMES(lock_all_after_exclusive_locks);
  MPI_Win_lock_all(0, window);
  PRINT_FRAMES(put_flush_all);
  PRINT_FRAMES(get_flush_local_all);
  PRINT_FRAMES(long_put_flush);
  PRINT_FRAMES(idle_flushes_and_sync);
  MPI_Win_unlock_all(window);
  PRINT_FRAMES(free_window);

  PRINT_FRAMES(create_for_atomics);
  PRINT_FRAMES(fences_round_an_atomic);
  free_window();
  PRINT_FRAMES(allocate);
  free_window();
  PRINT_FRAMES(allocate_on_the_last_rank);
  PRINT_FRAMES(query_the_first_memory);
  free_window();
  PRINT_FRAMES(allocate_shared_and_free);
  PRINT_FRAMES(create_dynamic);
  PRINT_FRAMES(attach_put_detach);
  free_window();

  MPI_Info_free(&fine_grained);
  MPI_Comm_free(&node);
  MPI_Finalize();
  return 0;
}
