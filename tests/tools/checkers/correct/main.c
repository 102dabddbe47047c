/* A correct program that gets data in every way, into fresh memory from malloc, and branches on
 * each value. Its arguments name the parts to run. It also sends uninitialised bytes, as programs
 * do with padding, through the same paths first. */
#include <string.h>

#include "parts.h"

int rank;
int ranks;
int left;
int right;
static char* own_path;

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
