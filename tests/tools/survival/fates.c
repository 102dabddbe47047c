/* One way for a rank to die or end for each first argument. The survivors check what they hear, and
 * rank 0 prints "survived". The second argument, if any, is a number for the scene. */
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

#include "survival.h"

static int rank;
static int size;
static int last;
static int number;
static char* own_path;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Nothing is ever sent, so no transport knows the peer, and only the launcher can end this. */
static void expect_death_of(int source, MPI_Comm communicator) {
  EXPECT(class_of(MPI_Recv(NULL, 0, MPI_INT, source, 99, communicator, MPI_STATUS_IGNORE)) ==
         MPIX_ERR_PROC_FAILED);
}

static void* spin(void* nothing) {
  for (;;) {
    usleep(100);
  }
  return nothing;
}

static void end_by(const char* way) {
  if (strcmp(way, "exit") == 0) {
    exit(number);
  } else if (strcmp(way, "_exit") == 0) {
    _exit(number);
  } else if (strstr(way, "crash") != NULL) {
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, spin, NULL) == 0);
    *(volatile int*)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
  } else if (strcmp(way, "abort_self") == 0) {
    MPI_Abort(MPI_COMM_SELF, number);
  } else if (strcmp(way, "abort_world") == 0) {
    MPI_Abort(MPI_COMM_WORLD, number);
  }
  die();
}

/* The last rank ends at a moment that all know, and rank 0 prints how late the last one heard. */
static void timed(const char* way) {
  /* With this much to write, a core takes a while. */
  const size_t ballast = (size_t)number << 20U;
  if (rank == last && ballast != 0) {
    memset(mmap(NULL, ballast, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
           ballast);
  }
  MPI_Comm others = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank == last, 0, &others);
  double moment = now() + 0.2;
  MPI_Bcast(&moment, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  if (rank == last) {
    while (now() < moment) {
      usleep(200);
    }
    end_by(way);
  }
  expect_death_of(last, MPI_COMM_WORLD);
  double delay = now() - moment;
  MPI_Allreduce(MPI_IN_PLACE, &delay, 1, MPI_DOUBLE, MPI_MAX, others);
  if (rank == 0) {
    printf("heard after %.4f s\n", delay);
  }
}

/* The upper half ends, by MPI_Abort or by its error handler. */
static void abort_half(int by_handler) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank >= size / 2, 0, &half);
  MPI_Comm_set_errhandler(half, MPI_ERRORS_ABORT);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == last) {
    usleep(50000);
    by_handler ? MPI_Send(NULL, 0, MPI_INT, size, 0, half) : MPI_Abort(half, 9);
  }
  while (rank >= size / 2) {
    pause();
  }
  await_failures(MPI_COMM_WORLD, size - size / 2);
}

/* A child hears of a parent's death and a parent of a child's, and of one from before its time. */
static void family(MPI_Comm parents) {
  if (parents != MPI_COMM_NULL) {
    MPI_Comm_set_errhandler(parents, MPI_ERRORS_RETURN);
    int parent_count = 0;
    MPI_Comm_remote_size(parents, &parent_count);
    if (rank == last) {
      MPI_Recv(NULL, 0, MPI_INT, 0, 0, parents, MPI_STATUS_IGNORE);
      die();
    }
    if (parent_count > 1) {
      expect_death_of(parent_count - 1, parents);
    }
    EXPECT(MPI_Send(NULL, 0, MPI_INT, 0, 0, parents) == MPI_SUCCESS);
    return;
  }
  char* arguments[] = {"family", NULL};
  MPI_Comm children = MPI_COMM_NULL;
  EXPECT(MPI_Comm_spawn(own_path, arguments, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                        MPI_ERRCODES_IGNORE) == MPI_SUCCESS);
  MPI_Comm_set_errhandler(children, MPI_ERRORS_RETURN);
  usleep(100000);
  if (rank == last && size > 1) {
    die();
  }
  if (rank == 0) {
    EXPECT(MPI_Recv(NULL, 0, MPI_INT, 0, 0, children, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, children);
  }
  expect_death_of(1, children);
}

/* Two ranks talk until the test cuts their cable. Each then takes the other for dead, and only one
 * may get through the agreement. */
static void cut(void) {
  for (int round = 0, code = MPI_SUCCESS; code == MPI_SUCCESS; ++round) {
    code = MPI_Sendrecv(NULL, 0, MPI_INT, 1 - rank, 0, NULL, 0, MPI_INT, 1 - rank, 0,
                        MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (round == 10 && rank == 0) {
      puts("ready");
    }
    usleep(1000);
  }
  int flag = 1;
  MPIX_Comm_agree(MPI_COMM_WORLD, &flag);
  rank = 0;
}

static int count_shared_mappings(void) {
  FILE* maps = fopen("/proc/self/maps", "r");
  EXPECT(maps != NULL);
  int count = 0;
  for (char line[512]; fgets(line, sizeof line, maps) != NULL;) {
    count += strstr(line, "memfd:weft ") != NULL;
  }
  fclose(maps);
  return count;
}

/* Spawns `number` jobs in turn, all of whose ranks die at once. The mappings of the spawners must
 * not grow with the rounds. */
static void breed_mayflies(MPI_Comm spawners) {
  char* arguments[] = {"mayflies", NULL};
  int most_mappings = 0;
  for (int round = 0; round < number; ++round) {
    MPI_Comm children = MPI_COMM_NULL;
    EXPECT(MPI_Comm_spawn(own_path, arguments, 3, MPI_INFO_NULL, 0, spawners, &children,
                          MPI_ERRCODES_IGNORE) == MPI_SUCCESS);
    MPI_Comm_set_errhandler(children, MPI_ERRORS_RETURN);
    for (int child = 0; child < 3; ++child) {
      MPI_Send(NULL, 0, MPI_INT, child, 0, children);
    }
    for (int child = 0; child < 3; ++child) {
      expect_death_of(child, children);
    }
    if (round == 0) {
      most_mappings = count_shared_mappings() + 6;
    }
    MPI_Comm_free(&children);
  }
  EXPECT(count_shared_mappings() <= most_mappings);
}

static void mayflies(MPI_Comm parents) {
  if (parents != MPI_COMM_NULL) {
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, parents, MPI_STATUS_IGNORE);
    die();
  }
  if (rank == 0) {
    breed_mayflies(MPI_COMM_SELF);
  }
}

/* The spawners are of two jobs, as after a replacement. */
static void mixed_spawners(MPI_Comm parents) {
  char* arguments[] = {"mixed_spawners", NULL};
  MPI_Comm others = parents;
  MPI_Comm spawners = MPI_COMM_NULL;
  if (parents == MPI_COMM_NULL) {
    MPI_Comm_spawn(own_path, arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &others,
                   MPI_ERRCODES_IGNORE);
  }
  MPI_Intercomm_merge(others, parents != MPI_COMM_NULL, &spawners);
  MPI_Bcast(&number, 1, MPI_INT, 0, spawners);
  breed_mayflies(spawners);
}

/* The last rank spawns `number` times while the child before is dying. */
static void succession(MPI_Comm parents) {
  if (parents != MPI_COMM_NULL) {
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, parents, MPI_STATUS_IGNORE);
    die();
  }
  char* arguments[] = {"succession", NULL};
  for (int round = 0; rank == last && round < number; ++round) {
    MPI_Comm child = MPI_COMM_NULL;
    EXPECT(MPI_Comm_spawn(own_path, arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &child,
                          MPI_ERRCODES_IGNORE) == MPI_SUCCESS);
    MPI_Comm_set_errhandler(child, MPI_ERRORS_RETURN);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, child);
    MPI_Comm_free(&child);
    usleep(round % 10 * 1000);
  }
}

/* The child ends all jobs. */
static void parricide(MPI_Comm parents) {
  if (parents != MPI_COMM_NULL) {
    MPI_Abort(MPI_COMM_WORLD, 6);
  }
  char* arguments[] = {"parricide", NULL};
  MPI_Comm child = MPI_COMM_NULL;
  MPI_Comm_spawn(own_path, arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &child,
                 MPI_ERRCODES_IGNORE);
  pause();
}

static void spawn_nothing(void) {
  MPI_Comm children = MPI_COMM_NULL;
  EXPECT(class_of(MPI_Comm_spawn("./no-such-program", MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0,
                                 MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE)) == MPI_ERR_SPAWN);
}

static void stillborn(void) {
  char* arguments[] = {"unborn", NULL};
  MPI_Comm children = MPI_COMM_NULL;
  const int error_class = class_of(MPI_Comm_spawn(own_path, arguments, 2, MPI_INFO_NULL, 0,
                                                  MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE));
  EXPECT(error_class == MPI_ERR_SPAWN);
}

static MPI_Comm join_session(MPI_Session* session) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm communicator = MPI_COMM_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, session);
  MPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
  EXPECT(MPI_Comm_create_from_group(group, "fates", MPI_INFO_NULL, MPI_ERRORS_RETURN,
                                    &communicator) == MPI_SUCCESS);
  MPI_Group_free(&group);
  MPI_Comm_rank(communicator, &rank);
  return communicator;
}

/* Rank 1 dies while rank 0 is between two sessions. */
static void rest(void) {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Group_rank(group, &rank);
  MPI_Group_free(&group);
  if (rank == 1) {
    usleep(100000);
    die();
  }
  MPI_Session_finalize(&session);
  usleep(300000);
  MPI_Comm communicator = MPI_COMM_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  if (MPI_Comm_create_from_group(group, "fates", MPI_INFO_NULL, MPI_ERRORS_RETURN, &communicator) ==
      MPI_SUCCESS) {
    expect_death_of(1, communicator);
  }
  MPI_Session_finalize(&session);
}

/* Rank 0 revokes a communicator of which the others have taken their leave, and are ending. */
static void late_revocation(void) {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Comm communicator = join_session(&session);
  MPI_Barrier(communicator);
  for (double start = now(); rank == 0 && now() < start + 0.1;) {
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, communicator, &found, MPI_STATUS_IGNORE);
  }
  if (rank == 0) {
    MPIX_Comm_revoke(communicator);
  }
  MPI_Comm_free(&communicator);
  EXPECT(MPI_Session_finalize(&session) == MPI_SUCCESS);
  usleep(rank == 0 ? 0 : 300000);
}

static void play(const char* scene) {
  MPI_Comm parents = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parents);
  if (strncmp(scene, "timed_", 6) == 0) {
    timed(scene + 6);
  } else if (strcmp(scene, "abort_half") == 0 || strcmp(scene, "handler_half") == 0) {
    abort_half(scene[0] == 'h');
  } else if (strcmp(scene, "family") == 0) {
    family(parents);
  } else if (strcmp(scene, "stillborn") == 0) {
    stillborn();
  } else if (strcmp(scene, "succession") == 0) {
    succession(parents);
  } else if (strcmp(scene, "parricide") == 0) {
    parricide(parents);
  } else if (strcmp(scene, "spawn_nothing") == 0) {
    spawn_nothing();
  } else if (strcmp(scene, "cut") == 0) {
    cut();
  } else if (strcmp(scene, "mayflies") == 0) {
    mayflies(parents);
  } else if (strcmp(scene, "mixed_spawners") == 0) {
    mixed_spawners(parents);
  } else if (strcmp(scene, "first") == 0) {
    if (rank == 0) {
      die();
    }
    expect_death_of(0, MPI_COMM_WORLD);
    usleep(300000);
    --rank;
  } else if (strcmp(scene, "quiet") == 0 || strcmp(scene, "finalized") == 0) {
    MPI_Barrier(MPI_COMM_WORLD);
  } else if (strcmp(scene, "all") == 0) {
    die();
  } else if (rank == last) {
    end_by(scene);
  } else {
    if (strncmp(scene, "fatal", 5) == 0) {
      MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    }
    expect_death_of(last, MPI_COMM_WORLD);
    EXPECT(failed_count(MPI_COMM_WORLD) == 1);
  }
  if (strcmp(scene, "deadlock") == 0) {
    MPI_Recv(NULL, 0, MPI_INT, (rank + 1) % last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  if (strcmp(scene, "linger") == 0 && rank == 0) {
    puts("ready");
  }
  while (strcmp(scene, "abort_world") == 0 || strcmp(scene, "linger") == 0) {
    pause();
  }
  rank = parents == MPI_COMM_NULL ? rank : -1;
}

int main(int count, char** words) {
  EXPECT(count > 1);
  own_path = words[0];
  number = count > 2 ? atoi(words[2]) : 0;
  const char* scene = words[1];
  const char* place = getenv("PMIX_RANK");
  if (strcmp(scene, "unborn") == 0 && place != NULL && strcmp(place, "1") == 0) {
    usleep(100000);
    die();
  }
  if (strcmp(scene, "in_init") == 0 && place != NULL) {
    /* Rank 1 dies in MPI_Init, while it waits for the others. */
    strcmp(place, "1") == 0 ? alarm(1) : sleep(2);
  }
  if (strcmp(scene, "rest") == 0) {
    rest();
  } else if (strcmp(scene, "late_revocation") == 0) {
    late_revocation();
  } else {
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    last = size - 1;
    play(scene);
    EXPECT(MPI_Finalize() == MPI_SUCCESS);
  }
  if (strcmp(scene, "finalized") == 0) {
    rank == last ? raise(number) : usleep(100000);
  }
  if (rank == 0) {
    puts("survived");
  }
  return strcmp(scene, "sour") == 0 && rank == 1 ? number : 0;
}
