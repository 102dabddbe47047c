/* checked_windows FLAVOR [OPERATION BUFFER COMPLETION]: rank 0 changes that buffer of an operation
 * on rank 1 before that call completes it. With only the flavor, every rank uses every pair
 * rightly. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "expect.h"

enum { items = 2048 };

static const char* const operations[] = {
    "MPI_Put",  "MPI_Get",  "MPI_Accumulate",  "MPI_Get_accumulate",  "MPI_Fetch_and_op",
    "MPI_Rput", "MPI_Rget", "MPI_Raccumulate", "MPI_Rget_accumulate", "MPI_Compare_and_swap"};
static const char* const completions[] = {"fence",           "complete",   "unlock",
                                          "flush",           "flush_all",  "flush_local",
                                          "flush_local_all", "unlock_all", "wait"};

struct Buffers {
  int origin[items];
  int result[items];
  int compare;
};

static MPI_Win window;
static int* memory;
static int rank;
static int next;
static int previous;
static MPI_Request request;

static int same(const char* one, const char* other) {
  return strcmp(one, other) == 0;
}

static void operate(const char* name, struct Buffers* own) {
  request = MPI_REQUEST_NULL;
  if (same(name, "MPI_Put")) {
    MPI_Put(own->origin, items, MPI_INT, next, 0, items, MPI_INT, window);
  } else if (same(name, "MPI_Rput")) {
    MPI_Rput(own->origin, 2, MPI_INT, next, 0, 2, MPI_INT, window, &request);
  } else if (same(name, "MPI_Get")) {
    MPI_Get(own->result, items, MPI_INT, next, 0, items, MPI_INT, window);
  } else if (same(name, "MPI_Rget")) {
    MPI_Rget(own->result, 2, MPI_INT, next, 0, 2, MPI_INT, window, &request);
  } else if (same(name, "MPI_Accumulate")) {
    MPI_Accumulate(own->origin, 2, MPI_INT, next, 0, 2, MPI_INT, MPI_MAX, window);
  } else if (same(name, "MPI_Raccumulate")) {
    MPI_Raccumulate(own->origin, 2, MPI_INT, next, 0, 2, MPI_INT, MPI_MAX, window, &request);
  } else if (same(name, "MPI_Get_accumulate")) {
    MPI_Get_accumulate(own->origin, 2, MPI_INT, own->result, 2, MPI_INT, next, 0, 2, MPI_INT,
                       MPI_MAX, window);
  } else if (same(name, "MPI_Rget_accumulate")) {
    MPI_Rget_accumulate(own->origin, 2, MPI_INT, own->result, 2, MPI_INT, next, 0, 2, MPI_INT,
                        MPI_MAX, window, &request);
  } else if (same(name, "MPI_Fetch_and_op")) {
    MPI_Fetch_and_op(own->origin, own->result, MPI_INT, next, 0, MPI_MAX, window);
  } else {
    EXPECT(same(name, "MPI_Compare_and_swap"));
    MPI_Compare_and_swap(own->origin, &own->compare, own->result, MPI_INT, next, 0, window);
  }
}

static MPI_Group group_of(int member) {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group one = MPI_GROUP_NULL;
  MPI_Win_get_group(window, &all);
  MPI_Group_incl(all, 1, &member, &one);
  MPI_Group_free(&all);
  return one;
}

static void begin_epoch(const char* completion) {
  if (same(completion, "fence")) {
    MPI_Win_fence(0, window);
  } else if (same(completion, "complete")) {
    MPI_Group groups[] = {group_of(previous), group_of(next)};
    MPI_Win_post(groups[0], 0, window);
    MPI_Win_start(groups[1], 0, window);
    MPI_Group_free(&groups[0]);
    MPI_Group_free(&groups[1]);
  } else if (same(completion, "unlock")) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
  } else {
    MPI_Win_lock_all(0, window);
  }
}

/* Returns whether all locks are still held. */
static int complete(const char* completion) {
  if (same(completion, "fence")) {
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  } else if (same(completion, "complete")) {
    MPI_Win_complete(window);
    MPI_Win_wait(window);
  } else if (same(completion, "unlock")) {
    MPI_Win_unlock(next, window);
  } else if (same(completion, "unlock_all")) {
    MPI_Win_unlock_all(window);
  } else {
    same(completion, "flush")             ? MPI_Win_flush(next, window)
    : same(completion, "flush_all")       ? MPI_Win_flush_all(window)
    : same(completion, "flush_local")     ? MPI_Win_flush_local(next, window)
    : same(completion, "flush_local_all") ? MPI_Win_flush_local_all(window)
                                          : MPI_Wait(&request, MPI_STATUS_IGNORE);
    return 1;
  }
  return 0;
}

/* Every word of every window stays 7. The buffers are gone as soon as they may be. */
static void play(const char* operation, const char* changed, const char* completion) {
  struct Buffers* own =
      mmap(NULL, sizeof *own, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int index = 0; index < items; ++index) {
    own->origin[index] = 7;
  }
  begin_epoch(completion);
  operate(operation, own);
  if (changed != NULL && rank == 0) {
    *(same(changed, "origin")   ? own->origin
      : same(changed, "result") ? own->result
                                : &own->compare) = 1;
  }
  const int locked = complete(completion);
  if (changed != NULL && rank == 0) {
    puts("not noticed");
  }
  const int fetches = strstr(operation, "et") != NULL || strstr(operation, "and") != NULL;
  EXPECT(changed != NULL || own->result[0] == (fetches ? 7 : 0));
  munmap(own, sizeof *own);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (locked) {
    MPI_Win_unlock_all(window);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static void play_all(void) {
  for (size_t one = 0; one < sizeof operations / sizeof *operations; ++one) {
    for (size_t other = 0; other < sizeof completions / sizeof *completions; ++other) {
      const int is_active =
          same(completions[other], "fence") || same(completions[other], "complete");
      if (operations[one][4] == 'R' ? !is_active : !same(completions[other], "wait")) {
        play(operations[one], NULL, completions[other]);
      }
    }
  }
}

/* Changes that are not the program's own stores. */
static void change_rightly(void) {
  int unwanted = 0;
  int word = 7;
  MPI_Win_lock_all(0, window);
  MPI_Put(&memory[1], 1, MPI_INT, next, 2, 1, MPI_INT, window);
  MPI_Barrier(MPI_COMM_WORLD);
  for (int turn = 0; turn < 3; ++turn) {
    MPI_Fetch_and_op(&(int){1}, &unwanted, MPI_INT, next, 1, MPI_NO_OP, window);
    MPI_Fetch_and_op(&word, &unwanted, MPI_INT, previous, 1, MPI_SUM, window);
  }
  int swapped = 7;
  MPI_Compare_and_swap(&word, &swapped, &swapped, MPI_INT, previous, 1, window);
  MPI_Win_flush(previous, window);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_unlock_all(window);
  EXPECT(swapped == 28 && memory[1] == 28);
}

int main(int count, char** words) {
  MPI_Init(NULL, NULL);
  rank = rank_in(MPI_COMM_WORLD);
  next = (rank + 1) % size_of(MPI_COMM_WORLD);
  previous = (rank + size_of(MPI_COMM_WORLD) - 1) % size_of(MPI_COMM_WORLD);
  static int own[items];
  memory = own;
  same(words[1], "create")
      ? MPI_Win_create(own, sizeof own, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window)
      : MPI_Win_allocate(sizeof own, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  MPI_Win_set_name(window, "field");
  for (int index = 0; index < items; ++index) {
    memory[index] = 7;
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (count > 2) {
    setvbuf(stdout, NULL, _IONBF, 0);
    play(words[2], words[3], words[4]);
  } else {
    play_all();
    change_rightly();
  }
  MPI_Win_free(&window);
  return MPI_Finalize();
}
