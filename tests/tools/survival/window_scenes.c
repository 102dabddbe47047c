/* window_scenes FLAVOR OSC SCENE...: in each scene rank 0 dies at a set point of its use of a new
 * window, and the others go on to the next. It keeps the locks of a node, and tops the tree of
 * locks. The window of the last scene is left to MPI_Finalize. */
#include <sys/mman.h>

#include "windows.h"

enum { VICTIM = 0, TARGET = 1, BYSTANDER = 2 };

static MPI_Comm parent;
static Window window;
static MPI_Win win;
static int rank;
static int ranks;
static const char* flavor;
static const char* osc;

#define SUCCEEDS(call) EXPECT((call) == MPI_SUCCESS)
#define FAILS(call) EXPECT(has_failed(call))

static void meet_survivors(void) {
  int flag = 1;
  EXPECT(is_allowed(MPIX_Comm_agree(parent, &flag)));
}

static void die_at_barrier(void) {
  SUCCEEDS(MPI_Barrier(parent));
  if (rank == VICTIM) {
    die();
  }
}

static int put_rank(int target) {
  static int64_t value;
  value = rank;
  return MPI_Put(&value, 1, MPI_INT64_T, target,
                 PLACE(&window, target, from) + rank * (MPI_Aint)sizeof value, 1, MPI_INT64_T, win);
}

/* Every survivor takes the target's lock in each way, and the count shows that all had it alone. */
static void share_the_lock(void) {
  for (int round = 0; round < 2; ++round) {
    SUCCEEDS(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, win));
    SUCCEEDS(count_alone(&window, TARGET, rank));
    SUCCEEDS(MPI_Win_unlock(TARGET, win));
    SUCCEEDS(MPI_Win_lock_all(0, win));
    SUCCEEDS(put_rank(TARGET));
    SUCCEEDS(MPI_Win_unlock_all(win));
  }
  meet_survivors();
  if (rank == TARGET) {
    SUCCEEDS(MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, win));
    EXPECT(window.own->count == 2L * (ranks - 1) && window.own->from[ranks - 1] == ranks - 1);
    SUCCEEDS(MPI_Win_unlock(TARGET, win));
  }
}

/* The others are asleep in the queue by then. */
static void die_holding(int kind) {
  if (rank == VICTIM) {
    SUCCEEDS(kind < 0 ? MPI_Win_lock_all(0, win) : MPI_Win_lock(kind, TARGET, 0, win));
  }
  SUCCEEDS(MPI_Barrier(parent));
  if (rank == VICTIM) {
    usleep(10000);
    die();
  }
  SUCCEEDS(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, win));
  SUCCEEDS(MPI_Win_unlock(TARGET, win));
  share_the_lock();
}

static void exclusive(void) {
  die_holding(MPI_LOCK_EXCLUSIVE);
}

static void shared(void) {
  die_holding(MPI_LOCK_SHARED);
}

static void all(void) {
  die_holding(-1);
}

/* The victim waits behind a survivor, whose lock of all must outlast the death. */
static void queued(void) {
  if (rank == BYSTANDER) {
    SUCCEEDS(MPI_Win_lock_all(0, win));
  }
  SUCCEEDS(MPI_Barrier(parent));
  if (rank == VICTIM) {
    die_after(10000);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, win);
    EXPECT(0);
  }
  if (rank == BYSTANDER) {
    await_failures(parent, 1);
    usleep(10000);
    int64_t count = -1;
    MPI_Get(&count, 1, MPI_INT64_T, TARGET, PLACE(&window, TARGET, count), 1, MPI_INT64_T, win);
    SUCCEEDS(MPI_Win_unlock_all(win));
    EXPECT(count == 0);
  }
  share_the_lock();
}

static void die_by_signal(int number) {
  (void)number;
  die();
}

/* The victim dies half way through an update, where its operand cannot be read. */
static void updating(void) {
  const int64_t one = 1;
  SUCCEEDS(MPI_Win_lock_all(0, win));
  SUCCEEDS(MPI_Barrier(parent));
  if (rank == VICTIM) {
    const size_t size = sizeof window.own->bulk;
    void* operand = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(mprotect(operand, size / 3, PROT_READ) == 0);
    signal(SIGSEGV, die_by_signal);
    MPI_Accumulate(operand, (int)size, MPI_BYTE, TARGET, PLACE(&window, TARGET, bulk), (int)size,
                   MPI_BYTE, MPI_BXOR, win);
    EXPECT(0);
  }
  await_failures(parent, 1);
  int64_t before = -1;
  SUCCEEDS(MPI_Fetch_and_op(&one, &before, MPI_INT64_T, TARGET, PLACE(&window, TARGET, count),
                            MPI_SUM, win));
  SUCCEEDS(MPI_Win_unlock_all(win));
  meet_survivors();
  EXPECT(before >= 0 && before < ranks - 1 && (rank != TARGET || window.own->count == ranks - 1));
}

/* Operations on a dead rank fail where they are completed, and only there. */
static void target(void) {
  static int64_t result[BULK_WORDS];
  const MPI_Aint bulk = PLACE(&window, VICTIM, bulk);
  if (rank % 2 == 0) {
    SUCCEEDS(MPI_Win_lock(MPI_LOCK_SHARED, VICTIM, 0, win));
    SUCCEEDS(put_rank(VICTIM));
    SUCCEEDS(MPI_Win_flush(VICTIM, win));
  }
  die_at_barrier();
  await_failures(parent, 1);
  if (rank % 2 != 0) {
    FAILS(MPI_Win_lock(MPI_LOCK_SHARED, VICTIM, 0, win));
  }
  FAILS(MPI_Win_flush(VICTIM, win));
  FAILS(MPI_Win_unlock(VICTIM, win));

  SUCCEEDS(MPI_Win_lock_all(0, win));
  MPI_Request request = MPI_REQUEST_NULL;
  memset(result, POISON, sizeof result);
  SUCCEEDS(MPI_Rget(result, BULK_WORDS, MPI_INT64_T, VICTIM, bulk, BULK_WORDS, MPI_INT64_T, win,
                    &request));
  FAILS(MPI_Wait(&request, MPI_STATUS_IGNORE));
  SUCCEEDS(put_rank(TARGET));
  SUCCEEDS(MPI_Win_flush(TARGET, win));
  FAILS(MPI_Win_flush_all(win));
  SUCCEEDS(MPI_Win_flush_all(win));
  SUCCEEDS(MPI_Compare_and_swap(result + 1, result + 2, result, MPI_INT64_T, VICTIM, bulk, win));
  FAILS(MPI_Win_unlock_all(win));
  EXPECT(is_poisoned(result, sizeof result));
  share_the_lock();
  if (strcmp(flavor, "dynamic") == 0) {
    meet_survivors();
    SUCCEEDS(MPI_Win_detach(win, window.own));
  }
}

/* A fence that the victim has passed succeeds. The next fails, though the bystander never calls it,
 * and locks still work. The window is freed with an epoch open. */
static void fence(void) {
  SUCCEEDS(MPI_Win_fence(0, win));
  SUCCEEDS(put_rank((rank + 1) % ranks));
  SUCCEEDS(MPI_Win_fence(0, win));
  if (rank == VICTIM) {
    die();
  }
  EXPECT(window.own->from[rank - 1] == rank - 1);
  if (rank == BYSTANDER) {
    await_failures(parent, 1);
    return;
  }
  FAILS(MPI_Win_fence(0, win));
  await_failures(parent, 1);
  SUCCEEDS(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, win));
  SUCCEEDS(count_alone(&window, TARGET, rank));
}

/* Returns what the calls that close the epochs have, or the opening one if that has failed. */
static int exchange_with(int count, const int* neighbours) {
  MPI_Group group = group_of(parent, count, neighbours);
  SUCCEEDS(MPI_Win_post(group, 0, win));
  const int started = MPI_Win_start(group, 0, win);
  MPI_Group_free(&group);
  for (int index = 0; index < count; ++index) {
    EXPECT(class_of(put_rank(neighbours[index])) == class_of(started));
  }
  const int completed = MPI_Win_complete(win);
  int waited = MPI_SUCCESS;
  for (int over = 0; rank % 2 == 0 && waited == MPI_SUCCESS && !over;) {
    waited = MPI_Win_test(win, &over);
  }
  waited = rank % 2 == 0 ? waited : MPI_Win_wait(win);
  EXPECT(class_of(completed) == class_of(waited));
  return waited;
}

/* Only the victim's neighbours fail, and their living neighbours get their data all the same. */
static void ring(void) {
  const int neighbours[] = {(rank + 1) % ranks, (rank + ranks - 1) % ranks};
  SUCCEEDS(exchange_with(2, neighbours));
  if (rank == VICTIM) {
    die();
  }
  for (int round = 0; round < 2; ++round) {
    memset(window.own->from, 0, sizeof window.own->from);
    const int code = exchange_with(2, neighbours);
    EXPECT(neighbours[0] == VICTIM || neighbours[1] == VICTIM ? has_failed(code)
                                                              : code == MPI_SUCCESS);
    EXPECT(window.own->from[neighbours[0]] == neighbours[0] &&
           window.own->from[neighbours[1]] == neighbours[1]);
  }
}

/* The bystander, on whom all wait, frees the window instead. */
static void deserted(void) {
  die_at_barrier();
  if (rank != BYSTANDER) {
    FAILS(exchange_with(1, (int[]){BYSTANDER}));
  }
}

/* It revokes the parent instead, and waits for the others in an agreement. */
static void revoked(void) {
  die_at_barrier();
  meet_survivors();
  if (rank == BYSTANDER) {
    SUCCEEDS(MPIX_Comm_revoke(parent));
  } else {
    FAILS(rank > ranks / 2 ? MPI_Win_fence(0, win) : exchange_with(1, (int[]){BYSTANDER}));
  }
  meet_survivors();
  share_the_lock();
}

/* A creation and a freeing that the victim has passed succeed, and the next creation fails. */
static void creation(void) {
  Window freed;
  Window kept;
  Window refused;
  SUCCEEDS(create_window(parent, flavor, osc, &kept));
  SUCCEEDS(create_window(parent, flavor, osc, &freed));
  SUCCEEDS(free_window(&freed));
  if (rank == VICTIM) {
    die();
  }
  FAILS(create_window(parent, flavor, osc, &refused));
  FAILS(free_window(&kept));
  free(freed.given);
  free(kept.given);
  free(refused.given);
}

static void play(const char* name) {
  static const struct {
    const char* name;
    void (*play)(void);
  } scenes[] = {{"exclusive", exclusive}, {"shared", shared},     {"all", all},
                {"queued", queued},       {"updating", updating}, {"target", target},
                {"fence", fence},         {"ring", ring},         {"deserted", deserted},
                {"revoked", revoked},     {"creation", creation}};
  for (size_t index = 0; index < sizeof scenes / sizeof *scenes; ++index) {
    if (strcmp(name, scenes[index].name) == 0) {
      scenes[index].play();
      return;
    }
  }
  EXPECT(0);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  flavor = argv[1];
  osc = argv[2];
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_dup(MPI_COMM_WORLD, &parent);
  for (int scene = 3; scene < argc; ++scene) {
    rank = rank_in(parent);
    ranks = size_of(parent);
    SUCCEEDS(create_window(parent, flavor, osc, &window));
    SUCCEEDS(exchange_bases(parent, flavor, &window));
    win = window.handle;
    play(argv[scene]);
    if (scene + 1 < argc) {
      FAILS(free_window(&window));
      recover(&parent, &window);
    }
  }
  SUCCEEDS(MPI_Finalize());
  if (rank == TARGET) {
    printf("%d survive\n", ranks - 1);
  }
  return 0;
}
