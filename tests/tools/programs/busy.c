/* busy WORK SECONDS: messages, collectives, locks, spawns, or a mix of all. Each rank prints its
 * number and its process id, and with a mix also what it holds after a quarter and at the end. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "expect.h"

enum { largest = 1 << 16 };

static int sent[largest];
static int got[largest];

static void messages(int count) {
  const int rank = rank_in(MPI_COMM_WORLD);
  const int ranks = size_of(MPI_COMM_WORLD);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(count / 2 + 1, 1, count % 2 + 1, MPI_INT, &type);
  MPI_Type_commit(&type);
  const int step = count % ranks;
  sent[0] = count;
  MPI_Sendrecv(sent, 1, type, (rank + step) % ranks, 0, got, 1, type, (rank + ranks - step) % ranks,
               0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  EXPECT(got[0] == count);
  MPI_Type_free(&type);
}

static void collectives(int count) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank_in(MPI_COMM_WORLD) % 2, 0, &half);
  sent[0] = 1;
  MPI_Allreduce(sent, got, count, MPI_INT, MPI_SUM, half);
  EXPECT(got[0] == size_of(half));
  MPI_Bcast(got, count, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Comm_free(&half);
}

static void locks(int count) {
  int cell = 0;
  const int one = 1;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(&cell, sizeof cell, sizeof cell, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  const int target = count % size_of(MPI_COMM_WORLD);
  for (int turn = 0; turn < 10; ++turn) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
    MPI_Accumulate(&one, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_unlock(target, window);
  }
  MPI_Win_free(&window);
  EXPECT(cell == (rank_in(MPI_COMM_WORLD) == target ? 10 * size_of(MPI_COMM_WORLD) : 0));
}

static void meet(MPI_Comm other) {
  MPI_Barrier(other);
  MPI_Comm_disconnect(&other);
}

static void print_holdings(void) {
  long pages = 0;
  FILE* memory = fopen("/proc/self/statm", "r");
  EXPECT(fscanf(memory, "%*d %ld", &pages) == 1);
  fclose(memory);
  int descriptors = 0;
  DIR* folder = opendir("/proc/self/fd");
  while (readdir(folder) != NULL) {
    ++descriptors;
  }
  closedir(folder);
  printf("%d %ld %d\n", rank_in(MPI_COMM_WORLD), pages * getpagesize() / 1024, descriptors);
}

static void work(char* program, const char* kind, double seconds) {
  const int is_mix = strcmp(kind, "mix") == 0;
  const double end = MPI_Wtime() + seconds;
  for (int round = 0, going = 1; going; ++round) {
    const int count = 1 + rand() % (largest >> rand() % 16) / 2;
    if (is_mix || strcmp(kind, "messages") == 0) {
      messages(count);
    }
    if (is_mix || strcmp(kind, "collectives") == 0) {
      collectives(count);
    }
    if (is_mix || strcmp(kind, "locks") == 0) {
      locks(count);
    }
    if (is_mix ? round % 100 == 0 : strcmp(kind, "spawns") == 0) {
      MPI_Comm child = MPI_COMM_NULL;
      MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &child,
                     MPI_ERRCODES_IGNORE);
      meet(child);
    }
    going = MPI_Wtime() < end;
    MPI_Bcast(&going, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  if (is_mix) {
    print_holdings();
  }
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parent);
  if (parent != MPI_COMM_NULL) {
    meet(parent);
  } else {
    printf("%d %d\n", rank_in(MPI_COMM_WORLD), getpid());
    work(words[0], words[1], atof(words[2]) / 4);
    work(words[0], words[1], atof(words[2]) * 3 / 4);
  }
  return MPI_Finalize();
}
