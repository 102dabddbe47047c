/* The one real rank of the job that large_job/server.cpp declares. It makes groups and
 * communicators that need no messages, keeps them all, and prints its memory in KiB. The job's size
 * is a multiple of 100, and this rank is even. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "expect.h"

static int ranks;
static int own;

static int size_of_group(MPI_Group group) {
  int size = -1;
  MPI_Group_size(group, &size);
  return size;
}

static int translated(MPI_Group from, int rank, MPI_Group to) {
  MPI_Group_translate_ranks(from, 1, &rank, to, &rank);
  return rank;
}

static int compared(MPI_Group one, MPI_Group other) {
  int result = -1;
  MPI_Group_compare(one, other, &result);
  return result;
}

static MPI_Group range_of(MPI_Group group, int first, int last, int stride) {
  int range[1][3] = {{first, last, stride}};
  MPI_Group_range_incl(group, 1, range, &group);
  return group;
}

/* Any hint attaches the coll components. */
static void attach(MPI_Comm communicator) {
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "mpi_assert_no_any_tag", "true");
  MPI_Comm_set_info(communicator, hints);
  MPI_Info_free(&hints);
}

static void use_groups(MPI_Group world) {
  MPI_Group even = range_of(world, 0, ranks - 1, 2);
  MPI_Group backwards = range_of(world, ranks - 1, 0, -1);
  MPI_Group odd = MPI_GROUP_NULL;
  MPI_Group both = MPI_GROUP_NULL;
  MPI_Group common = MPI_GROUP_NULL;
  MPI_Group others = MPI_GROUP_NULL;
  MPI_Group listed = MPI_GROUP_NULL;
  MPI_Group_difference(world, even, &odd);
  MPI_Group_union(odd, even, &both);
  MPI_Group_intersection(backwards, even, &common);
  MPI_Group_excl(world, 1, &own, &others);
  const int list[3] = {ranks - 1, own, 1};
  MPI_Group_incl(world, 3, list, &listed);

  EXPECT(size_of_group(odd) == ranks / 2 && size_of_group(others) == ranks - 1);
  EXPECT(compared(both, world) == MPI_SIMILAR && compared(others, world) == MPI_UNEQUAL);
  EXPECT(compared(common, range_of(world, ranks - 2, 0, -2)) == MPI_IDENT);
  EXPECT(translated(world, own, listed) == 1 && translated(world, own, others) == MPI_UNDEFINED);
  for (int rank = 0; rank < ranks; ++rank) {
    EXPECT(translated(backwards, ranks - 1 - rank, both) == (rank + (rank % 2 ? 0 : ranks)) / 2);
  }

  MPI_Session session = MPI_SESSION_NULL;
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
  EXPECT(compared(all, world) == MPI_IDENT);
}

static void use_communicators(MPI_Group world) {
  MPI_Comm made = MPI_COMM_NULL;
  attach(MPI_COMM_WORLD);
  for (int copy = 0; copy < 3; ++copy) {
    MPI_Comm_dup(MPI_COMM_WORLD, &made);
    attach(made);
  }
  MPI_Comm_create(MPI_COMM_WORLD, range_of(world, ranks - 2, 0, -2), &made);
  attach(made);

  const int extents[3] = {ranks / 100, 10, 10};
  const int periods[3] = {0, 1, 1};
  const int kept[3] = {1, 0, 1};
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 3, extents, periods, 0, &grid);
  MPI_Cart_sub(grid, kept, &made);
  attach(made);
}

/* The launcher's store is the files under TMPDIR, which all ranks of a node share. */
static void print_memory(void) {
  char line[1024];
  long store = 0;
  int has_ucx = 0;
  FILE* file = fopen("/proc/self/smaps", "r");
  const char* folder = getenv("TMPDIR");
  EXPECT(file != NULL && folder != NULL);
  for (int in_store = 0; fgets(line, sizeof line, file) != NULL;) {
    has_ucx |= strstr(line, "/libucp.") != NULL;
    in_store |= strstr(line, folder) != NULL;
    if (strncmp(line, "Rss:", 4) == 0) {
      store += in_store ? atol(line + 4) : 0;
      in_store = 0;
    }
  }
  EXPECT(has_ucx);
  printf("memory store %ld\n", store);
  file = freopen("/proc/self/status", "r", file);
  while (fgets(line, sizeof line, file) != NULL) {
    if (strncmp(line, "VmRSS:", 6) == 0 || strncmp(line, "VmHWM:", 6) == 0) {
      printf("memory %s %ld\n", line[2] == 'R' ? "resident" : "peak", atol(line + 6));
    }
  }
  fclose(file);
}

int main(void) {
  MPI_Init(NULL, NULL);
  ranks = size_of(MPI_COMM_WORLD);
  own = rank_in(MPI_COMM_WORLD);
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  use_groups(world);
  use_communicators(world);
  print_memory();
  fflush(stdout);
  /* MPI_Finalize would wait for the others. */
  _exit(0);
}
