/* window_storm FLAVOR OSC SEED DEATHS THREADS: every thread makes windows, uses them in
 * every way and frees them, while timers kill ranks. It ends with a round in which nobody is left
 * to die. */
#include <pthread.h>

#include "windows.h"

enum { MOST_THREADS = 4, STEPS = 12 };

static const char* flavor;
static const char* osc;
static int last_size;

typedef struct {
  MPI_Comm parent;
  uint64_t random;
  Window window;
  int rank;
  int ranks;
  /* What this rank has added to its word of each target. */
  int64_t added[MOST_RANKS];
  int64_t buffer[BULK_WORDS];
  pthread_t thread;
} Player;

/* An access fails only for the death of its own target. */
static int check_access(const Player* player, int target, int code) {
  EXPECT(code == MPI_SUCCESS || has_failed(code));
  if (code != MPI_SUCCESS) {
    MPI_Group failed = MPI_GROUP_NULL;
    MPI_Group one = group_of(player->parent, 1, &target);
    int place = MPI_UNDEFINED;
    while (place == MPI_UNDEFINED) {
      MPIX_Comm_get_failed(player->parent, &failed);
      MPI_Group_translate_ranks(one, 1, (int[]){0}, failed, &place);
      MPI_Group_free(&failed);
    }
    MPI_Group_free(&one);
  }
  return code;
}

static void write_alone(Player* player, int target) {
  const Window* window = &player->window;
  if (check_access(player, target, MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window->handle))) {
    return;
  }
  check_access(player, target, count_alone(window, target, player->rank));
  for (int word = 0; word < BULK_WORDS; ++word) {
    player->buffer[word] = player->rank + 1;
  }
  EXPECT(MPI_Put(player->buffer, BULK_WORDS, MPI_INT64_T, target, PLACE(window, target, bulk),
                 BULK_WORDS, MPI_INT64_T, window->handle) == MPI_SUCCESS);
  check_access(player, target, MPI_Win_unlock(target, window->handle));
  memset(player->buffer, POISON, sizeof player->buffer);
}

/* Under a shared lock: no writer gets in, and no update is lost. */
static void read_and_add(Player* player, int target) {
  const Window* window = &player->window;
  MPI_Win win = window->handle;
  const int64_t one = 1;
  int64_t counts[2] = {-1, -2};
  int64_t before = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Get(counts, 1, MPI_INT64_T, target, PLACE(window, target, count), 1, MPI_INT64_T, win);
  EXPECT(MPI_Rget(player->buffer, BULK_WORDS, MPI_INT64_T, target, PLACE(window, target, bulk),
                  BULK_WORDS, MPI_INT64_T, win, &request) == MPI_SUCCESS);
  int code = check_access(player, target, MPI_Wait(&request, MPI_STATUS_IGNORE));
  EXPECT(code != MPI_SUCCESS || player->buffer[BULK_WORDS - 1] <= player->ranks);
  memset(player->buffer, POISON, sizeof player->buffer);
  MPI_Fetch_and_op(&one, &before, MPI_INT64_T, target,
                   PLACE(window, target, from) + player->rank * (MPI_Aint)sizeof one, MPI_SUM, win);
  code |= check_access(player, target, MPI_Win_flush(target, win));
  MPI_Get(counts + 1, 1, MPI_INT64_T, target, PLACE(window, target, count), 1, MPI_INT64_T, win);
  code |= check_access(player, target, MPI_Win_flush_local(target, win));
  EXPECT(code != MPI_SUCCESS || (counts[0] == counts[1] && before == player->added[target]++));
}

static void use_locks(Player* player) {
  MPI_Win win = player->window.handle;
  for (int step = 0; step < STEPS; ++step) {
    const int target = (int)draw(&player->random, draw(&player->random, 2) ? player->ranks : 2);
    const long way = draw(&player->random, 3);
    if (way == 0) {
      write_alone(player, target);
    } else if (way == 1) {
      EXPECT(MPI_Win_lock_all(0, win) == MPI_SUCCESS);
      read_and_add(player, target);
      check_access(player, target, MPI_Win_unlock_all(win));
    } else if (!check_access(player, target, MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win))) {
      read_and_add(player, target);
      check_access(player, target, MPI_Win_unlock(target, win));
    }
    EXPECT(is_poisoned(player->buffer, sizeof player->buffer));
  }
}

/* Gives up at the first error, and leaves its epochs as they are. */
static int use_active_epochs(Player* player) {
  static const int64_t values[] = {-1, -2};
  const Window* window = &player->window;
  MPI_Win win = window->handle;
  const int next = (player->rank + 1) % player->ranks;
  const int previous = (player->rank + player->ranks - 1) % player->ranks;
  int code = MPI_Win_fence(0, win);
  if (code == MPI_SUCCESS) {
    MPI_Put(values, 1, MPI_INT64_T, next, PLACE(window, next, holder), 1, MPI_INT64_T, win);
    code = MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  }
  if (code != MPI_SUCCESS) {
    return code;
  }
  EXPECT(window->own->holder == values[0]);
  MPI_Group origins = group_of(player->parent, 1, &previous);
  MPI_Group targets = group_of(player->parent, 1, &next);
  EXPECT(MPI_Win_post(origins, 0, win) == MPI_SUCCESS);
  code = MPI_Win_start(targets, 0, win);
  MPI_Group_free(&origins);
  MPI_Group_free(&targets);
  if (code == MPI_SUCCESS) {
    MPI_Put(values + 1, 1, MPI_INT64_T, next, PLACE(window, next, holder), 1, MPI_INT64_T, win);
    code = MPI_Win_complete(win);
  }
  code = code == MPI_SUCCESS ? MPI_Win_wait(win) : code;
  EXPECT(code != MPI_SUCCESS || window->own->holder == values[1]);
  return code;
}

static void* play(void* argument) {
  Player* player = argument;
  memset(player->buffer, POISON, sizeof player->buffer);
  for (int is_last = 0; !is_last;) {
    player->rank = rank_in(player->parent);
    player->ranks = size_of(player->parent);
    is_last = player->ranks <= last_size;
    memset(player->added, 0, sizeof player->added);
    int code = create_window(player->parent, flavor, osc, &player->window);
    code = code == MPI_SUCCESS ? exchange_bases(player->parent, flavor, &player->window) : code;
    if (code == MPI_SUCCESS) {
      use_locks(player);
      code = use_active_epochs(player);
    }
    EXPECT(is_last ? code == MPI_SUCCESS : is_allowed(code));
    if (code != MPI_SUCCESS && draw(&player->random, 4) == 0) {
      MPIX_Comm_revoke(player->parent);
    }
    EXPECT(free_window(&player->window) == MPI_SUCCESS || !is_last);
    recover(&player->parent, &player->window);
    EXPECT(is_poisoned(player->buffer, sizeof player->buffer));
  }
  return NULL;
}

int main(int argc, char** argv) {
  static Player players[MOST_THREADS];
  const int deaths = atoi(argv[4]);
  const int threads = atoi(argv[5]);
  uint64_t common = strtoull(argv[3], NULL, 10);
  int level = 0;
  MPI_Init_thread(&argc, &argv, threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  flavor = argv[1];
  osc = argv[2];
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  const int rank = rank_in(MPI_COMM_WORLD);
  const int ranks = size_of(MPI_COMM_WORLD);
  for (int thread = 0; thread < threads; ++thread) {
    players[thread].random = (common * MOST_RANKS + rank) * MOST_THREADS + thread;
    EXPECT(MPI_Comm_dup(MPI_COMM_WORLD, &players[thread].parent) == MPI_SUCCESS);
  }
  /* A round in which nobody dies loads what the others need, and tells how long one takes. */
  const double start = MPI_Wtime();
  last_size = ranks;
  play(&players[0]);
  last_size = ranks - deaths;
  const long span = (long)((MPI_Wtime() - start) * 1e6) + 1;

  const int first_victim = (int)draw(&common, draw(&common, 2) ? ranks : 2);
  if ((rank + ranks - first_victim) % ranks < deaths) {
    die_after(draw(&players[0].random, span));
  }
  for (int thread = 1; thread < threads; ++thread) {
    EXPECT(pthread_create(&players[thread].thread, NULL, play, &players[thread]) == 0);
  }
  play(&players[0]);
  for (int thread = 1; thread < threads; ++thread) {
    EXPECT(pthread_join(players[thread].thread, NULL) == 0);
  }
  if (rank_in(players[0].parent) == 0) {
    printf("%d survive\n", size_of(players[0].parent));
  }
  EXPECT(MPI_Finalize() == MPI_SUCCESS);
  return 0;
}
