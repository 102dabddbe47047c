/* meetings WAY VICTIM MICROSECONDS [SOCKET]: meets another job again and again until a death is in
 * the way, and prints how often that has succeeded. The victim is a rank, "all" or "none"; from the
 * size up it is one of the first children. Other first words are single cases: see `main`. */
#include "survival.h"

enum { children = 2 };

static char** arguments;
static int is_doomed;
static char port[MPI_MAX_PORT_NAME];

static int is_way(const char* way) {
  return strcmp(arguments[1], way) == 0;
}

static void arm(int rank) {
  if (strcmp(arguments[2], "all") == 0 ||
      (strcmp(arguments[2], "none") != 0 && strtol(arguments[2], NULL, 10) == rank)) {
    is_doomed = 1;
    die_after(strtol(arguments[3], NULL, 10));
  }
}

static void write_file(const char* name, const char* text) {
  EXPECT(symlink(text, name) == 0);
}

static void read_file(const char* name, char* text) {
  while (readlink(name, text, MPI_MAX_PORT_NAME - 1) < 0) {
    usleep(200);
  }
}

/* An error is the same everywhere, and follows whenever any member knows of a death. */
static int nobody_has_died(MPI_Comm comm) {
  int flag = 1;
  return MPIX_Comm_agree(comm, &flag) == MPI_SUCCESS;
}

static void disconnect(MPI_Comm* comm) {
  if (*comm != MPI_COMM_NULL) {
    EXPECT(MPI_Comm_disconnect(comm) == MPI_SUCCESS && *comm == MPI_COMM_NULL);
  }
}

/* Merges, deals the ranks of both jobs into two groups, and has those meet. */
static int use(MPI_Comm both, int is_second) {
  MPI_Comm merged = MPI_COMM_NULL;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm halves = MPI_COMM_NULL;
  EXPECT(is_allowed(MPI_Intercomm_merge(both, is_second, &merged)));
  int is_well = nobody_has_died(both);
  if (is_well) {
    EXPECT(is_allowed(MPI_Comm_split(merged, rank_in(merged) % 2, 0, &half)));
    is_well = nobody_has_died(both);
  }
  if (is_well) {
    EXPECT(is_allowed(MPI_Intercomm_create(half, 0, merged, 1 - rank_in(merged) % 2, 0, &halves)));
  }
  /* These need every survivor to have the communicator if any has. */
  if (halves != MPI_COMM_NULL) {
    nobody_has_died(halves);
    disconnect(&halves);
  }
  is_well = is_well && nobody_has_died(both);
  if (half != MPI_COMM_NULL) {
    MPI_Comm_free(&half);
  }
  if (merged != MPI_COMM_NULL) {
    MPI_Comm_free(&merged);
  }
  disconnect(&both);
  return is_well;
}

static int spawn(int is_first, MPI_Comm* both) {
  char victim[24] = "none";
  const long rank = strtol(arguments[2], NULL, 10) - size_of(MPI_COMM_WORLD);
  if (is_first && rank >= 0) {
    snprintf(victim, sizeof victim, "%ld", rank);
  }
  char* passed[] = {"child", victim, arguments[3], NULL};
  char* programs[children] = {arguments[0], arguments[0]};
  char** lists[children] = {passed, passed};
  const int counts[children] = {1, 1};
  const MPI_Info infos[children] = {MPI_INFO_NULL, MPI_INFO_NULL};
  return is_way("spawn") ? MPI_Comm_spawn(programs[0], passed, children, MPI_INFO_NULL, 0,
                                          MPI_COMM_WORLD, both, MPI_ERRCODES_IGNORE)
                         : MPI_Comm_spawn_multiple(children, programs, lists, counts, infos, 1,
                                                   MPI_COMM_WORLD, both, MPI_ERRCODES_IGNORE);
}

/* A side that fails before it has reached the other leaves that one to its timeout. */
static int meet(int is_first, MPI_Comm* both) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "timeout", "2");
  const int code = is_way("accept")    ? MPI_Comm_accept(port, info, 0, MPI_COMM_WORLD, both)
                   : is_way("connect") ? MPI_Comm_connect(port, info, 0, MPI_COMM_WORLD, both)
                   : is_way("join")    ? MPI_Comm_join((int)strtol(arguments[4], NULL, 10), both)
                                       : spawn(is_first, both);
  MPI_Info_free(&info);
  EXPECT(is_allowed(code) || class_of(code) == MPI_ERR_SPAWN || class_of(code) == MPI_ERR_PORT);
  EXPECT((code == MPI_SUCCESS) == (*both != MPI_COMM_NULL));
  return code == MPI_SUCCESS;
}

static void meet_until_a_death(void) {
  const int rank = rank_in(MPI_COMM_WORLD);
  char text[MPI_MAX_PORT_NAME];
  if (is_way("accept")) {
    if (rank == 0) {
      MPI_Open_port(MPI_INFO_NULL, port);
      write_file("port", port);
    }
    read_file("client", text);
  } else if (is_way("connect")) {
    read_file("port", port);
    if (rank == 0) {
      write_file("client", "ready");
    }
  }
  EXPECT(is_allowed(MPI_Barrier(MPI_COMM_WORLD)));
  arm(rank);
  int count = 0;
  int is_well = 1;
  for (MPI_Comm both = MPI_COMM_NULL; is_well && meet(count == 0, &both); ++count) {
    is_well = use(both, is_way("connect"));
    /* A child may have been too slow to die. */
    is_well = is_well && !(strncmp(arguments[1], "spawn", 5) == 0 &&
                           strtol(arguments[2], NULL, 10) >= size_of(MPI_COMM_WORLD));
  }
  while (is_doomed) {
    pause();
  }
  printf("met %d times\n", count);
}

static void print_class(int code) {
  puts(class_of(code) == MPIX_ERR_PROC_FAILED ? "failed"
       : class_of(code) == MPIX_ERR_REVOKED   ? "revoked"
       : class_of(code) == MPI_ERR_SPAWN      ? "not started"
                                              : "other");
}

/* No client ever comes. */
static void interrupt_an_accept(void) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Open_port(MPI_INFO_NULL, port);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank_in(comm) == 2) {
    usleep(20000);
    is_way("accept_revoked") ? (void)MPIX_Comm_revoke(comm) : die();
  }
  print_class(MPI_Comm_accept(port, MPI_INFO_NULL, 0, comm, &both));
  EXPECT(MPI_Comm_disconnect(&comm) == MPI_SUCCESS && comm == MPI_COMM_NULL);
}

/* The child gets through its own job's start, and then finds no parent at its port. */
static void lose_a_child(void) {
  char* passed[] = {"WEFT_LAUNCHER_PARENT_PORT=astray", arguments[0], "child", "none", NULL};
  MPI_Comm both = MPI_COMM_NULL;
  print_class(MPI_Comm_spawn("env", passed, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &both,
                             MPI_ERRCODES_IGNORE));
  EXPECT(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS);
}

static void revoke_one_side(void) {
  const int side = rank_in(MPI_COMM_WORLD) % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
  if (side == 0) {
    MPIX_Comm_revoke(half);
  }
  print_class(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - side, 0, &both));
  EXPECT(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS);
}

int main(int argc, char** argv) {
  arguments = argv;
  if (is_way("child")) {
    arm((int)strtol(getenv("PMIX_RANK"), NULL, 10));
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  if (is_way("child")) {
    MPI_Comm parents = MPI_COMM_NULL;
    MPI_Comm_get_parent(&parents);
    MPI_Comm_set_errhandler(parents, MPI_ERRORS_RETURN);
    use(parents, 1);
  } else if (is_way("accept_revoked") || is_way("accept_bereaved")) {
    interrupt_an_accept();
  } else if (is_way("lose_a_child")) {
    lose_a_child();
  } else if (is_way("revoke_one_side")) {
    revoke_one_side();
  } else {
    meet_until_a_death();
  }
  fflush(stdout);
  EXPECT(MPI_Finalize() == MPI_SUCCESS);
  return 0;
}
