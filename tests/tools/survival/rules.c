/* rules SCENE [SEED]: what the survivors' calls return. Each prints the scene's name at its end. */
#include <malloc.h>

#include "survival.h"

static int rank;
static int ranks;
static uint64_t seed;

static void kill_rank(int victim) {
  EXPECT(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS);
  if (rank == victim) {
    die();
  }
}

static MPI_Group world_without(int victim) {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group rest = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_excl(world, 1, &victim, &rest);
  MPI_Group_free(&world);
  return rest;
}

static void named_source(void) {
  int number = 5;
  if (rank == 1) {
    MPI_Send(&number, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    die();
  } else if (rank == 0) {
    await_failures(MPI_COMM_WORLD, 1);
    number = 0;
    EXPECT(MPI_Recv(&number, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    EXPECT(number == 5);
    MPI_Request requests[2];
    EXPECT(MPI_Irecv(&number, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[0]) == MPI_SUCCESS);
    EXPECT(MPI_Isend(&rank, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[1]) == MPI_SUCCESS);
    EXPECT(MPI_Wait(&requests[0], MPI_STATUS_IGNORE) == MPIX_ERR_PROC_FAILED);
    EXPECT(MPI_Wait(&requests[1], MPI_STATUS_IGNORE) == MPIX_ERR_PROC_FAILED);
    EXPECT(MPI_Probe(1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) == MPIX_ERR_PROC_FAILED);
    EXPECT(MPI_Ssend(&number, 1, MPI_INT, 2, 0, MPI_COMM_WORLD) == MPI_SUCCESS);
  } else if (rank == 2) {
    EXPECT(MPI_Recv(&number, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  }
}

/* requests[1] is a receive from any source, and requests[0] one that is not matched yet. */
static void expect_stall(MPI_Request requests[2]) {
  MPI_Status statuses[2];
  int index = -1;
  int flag = -1;
  EXPECT(MPI_Wait(&requests[1], MPI_STATUS_IGNORE) == MPIX_ERR_PROC_FAILED_PENDING);
  EXPECT(MPI_Test(&requests[1], &flag, MPI_STATUS_IGNORE) == MPIX_ERR_PROC_FAILED_PENDING);
  EXPECT(flag == 0);
  EXPECT(MPI_Waitany(2, requests, &index, statuses) == MPIX_ERR_PROC_FAILED_PENDING && index == 1);
  EXPECT(MPI_Waitsome(2, requests, &flag, &index, statuses) == MPI_ERR_IN_STATUS);
  EXPECT(flag == 1 && index == 1 && statuses[0].MPI_ERROR == MPIX_ERR_PROC_FAILED_PENDING);
  EXPECT(MPI_Testall(2, requests, &flag, statuses) == MPI_ERR_IN_STATUS && flag == 0);
  EXPECT(MPI_Waitall(2, requests, statuses) == MPI_ERR_IN_STATUS);
  EXPECT(statuses[0].MPI_ERROR == MPI_ERR_PENDING);
  EXPECT(statuses[1].MPI_ERROR == MPIX_ERR_PROC_FAILED_PENDING);
  EXPECT(requests[0] != MPI_REQUEST_NULL && requests[1] != MPI_REQUEST_NULL);
}

static void any_source(void) {
  int numbers[2] = {0, 0};
  MPI_Request requests[2];
  if (rank == 0) {
    MPI_Irecv(&numbers[0], 1, MPI_INT, 3, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&numbers[1], 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &requests[1]);
  }
  kill_rank(2);
  if (rank == 0) {
    int count = -1;
    expect_stall(requests);
    EXPECT(MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ==
           MPIX_ERR_PROC_FAILED);
    EXPECT(MPIX_Comm_ack_failed(MPI_COMM_WORLD, 0, &count) == MPI_SUCCESS && count == 0);
    EXPECT(MPIX_Comm_ack_failed(MPI_COMM_WORLD, ranks, &count) == MPI_SUCCESS && count == 1);
    EXPECT(MPI_Test(&requests[1], &count, MPI_STATUS_IGNORE) == MPI_SUCCESS && count == 0);

    MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    expect_stall(requests);
    MPI_Group failed = MPI_GROUP_NULL;
    MPI_Group world = MPI_GROUP_NULL;
    const int both[2] = {0, 1};
    int dead[2];
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPIX_Comm_get_failed(MPI_COMM_WORLD, &failed);
    MPI_Group_translate_ranks(failed, 2, both, world, dead);
    EXPECT(dead[0] == 2 && dead[1] == 1);
    MPI_Group_free(&failed);
    MPIX_Comm_failure_get_acked(MPI_COMM_WORLD, &failed);
    MPI_Group_size(failed, &count);
    EXPECT(count == 1);
    MPI_Group_free(&failed);
    MPI_Group_free(&world);

    /* A living sender matches it even while it is stalled. */
    MPI_Send(NULL, 0, MPI_INT, 3, 0, MPI_COMM_WORLD);
    while (MPI_Waitall(2, requests, MPI_STATUSES_IGNORE) != MPI_SUCCESS) {
    }
    EXPECT(numbers[0] == 3 && numbers[1] == 3);
  } else if (rank <= 3) {
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) {
      die();
    }
    MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Send(&rank, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
  }
}

static void all_of_several(void) {
  MPI_Comm doomed = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &doomed);
  kill_rank(1);
  if (rank == 0) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(NULL, 0, MPI_INT, 2, 0, doomed, &requests[0]);
    MPI_Irecv(NULL, 0, MPI_INT, 1, 0, doomed, &requests[1]);
    EXPECT(MPI_Waitall(2, requests, statuses) == MPI_ERR_IN_STATUS);
    EXPECT(statuses[0].MPI_ERROR == MPI_ERR_PENDING && requests[0] != MPI_REQUEST_NULL);
    EXPECT(statuses[1].MPI_ERROR == MPIX_ERR_PROC_FAILED && requests[1] == MPI_REQUEST_NULL);
    MPIX_Comm_revoke(doomed);
    EXPECT(MPI_Wait(&requests[0], MPI_STATUS_IGNORE) == MPIX_ERR_REVOKED);
  } else {
    EXPECT(MPI_Recv(NULL, 0, MPI_INT, 0, 0, doomed, MPI_STATUS_IGNORE) == MPIX_ERR_REVOKED);
  }
  MPI_Comm_free(&doomed);
}

/* The last rank comes to the broadcast when all the others have long failed in the barrier. */
static void earlier_call(void) {
  int number = rank == 0 ? 42 : 0;
  if (rank == ranks - 1) {
    await_failures(MPI_COMM_WORLD, 1);
    for (int turn = 0; turn < 100; ++turn) {
      failed_count(MPI_COMM_WORLD);
      usleep(500);
    }
  }
  EXPECT(MPI_Bcast(&number, 1, MPI_INT, 0, MPI_COMM_WORLD) == MPI_SUCCESS && number == 42);
  if (rank == 1) {
    die();
  }
  EXPECT(MPI_Barrier(MPI_COMM_WORLD) == MPIX_ERR_PROC_FAILED);
  EXPECT(MPI_Bcast(&number, 1, MPI_INT, 0, MPI_COMM_WORLD) == MPIX_ERR_PROC_FAILED);
  EXPECT(MPIX_Comm_is_revoked(MPI_COMM_WORLD, &number) == MPI_SUCCESS && number == 0);
}

static void survivors_construct(void) {
  kill_rank(1);
  MPI_Comm made = MPI_COMM_NULL;
  EXPECT(MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &made) == MPIX_ERR_PROC_FAILED);
  MPI_Group rest = world_without(1);
  EXPECT(MPI_Comm_create_group(MPI_COMM_WORLD, rest, 0, &made) == MPI_SUCCESS);
  MPI_Group_free(&rest);
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm shrunk = MPI_COMM_NULL;
  int result = -1;
  EXPECT(MPI_Comm_dup(MPI_COMM_WORLD, &copy) == MPI_SUCCESS);
  EXPECT(MPIX_Comm_shrink(copy, &shrunk) == MPI_SUCCESS);
  MPI_Comm_compare(made, shrunk, &result);
  EXPECT(result == MPI_CONGRUENT && failed_count(shrunk) == 0);
  EXPECT(MPI_Allreduce(&rank, &result, 1, MPI_INT, MPI_SUM, shrunk) == MPI_SUCCESS);
  EXPECT(result == ranks * (ranks - 1) / 2 - 1);
  MPI_Comm_free(&shrunk);
  MPI_Comm_free(&copy);
  MPI_Comm_free(&made);
}

static void acknowledged_by_all(void) {
  kill_rank(0);
  for (int acknowledging = 0; acknowledging < ranks; acknowledging += ranks / 3) {
    if (rank <= acknowledging) {
      MPIX_Comm_failure_ack(MPI_COMM_WORLD);
    }
    int flag = rank == ranks - 1 ? 5 : 7;
    const int expected = acknowledging < ranks - 1 ? MPIX_ERR_PROC_FAILED : MPI_SUCCESS;
    EXPECT(MPIX_Comm_agree(MPI_COMM_WORLD, &flag) == expected && flag == 5);
  }
  int flag = 1;
  MPIX_Comm_failure_ack(MPI_COMM_WORLD);
  EXPECT(MPIX_Comm_agree(MPI_COMM_WORLD, &flag) == MPI_SUCCESS && flag == 1);
}

enum { KINDS = 7 };

/* The later kinds are made from the earlier ones. */
static int construct(int kind, MPI_Comm parent, MPI_Group all, MPI_Comm made[KINDS]) {
  const int side = rank % 2;
  const int next = (rank + 1) % ranks;
  const int one = 1;
  switch (kind) {
    case 0:
      return MPI_Comm_split(parent, side, 0, &made[kind]);
    case 1:
      return MPI_Intercomm_create(made[0], 0, parent, 1 - side, 0, &made[kind]);
    case 2:
      return MPI_Intercomm_merge(made[1], side, &made[kind]);
    case 3:
      return MPI_Comm_split(made[1], 0, -rank, &made[kind]);
    case 4:
      return MPI_Comm_create_group(parent, all, 0, &made[kind]);
    case 5:
      return MPI_Comm_split_type(parent, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made[kind]);
    default:
      return MPI_Dist_graph_create(parent, 1, &rank, &one, &next, &one, MPI_INFO_NULL, 0,
                                   &made[kind]);
  }
}

/* Nothing is revoked, so each constructor has to end by itself. Returns whether all succeeded. */
static int construct_all_kinds(MPI_Comm parent) {
  MPI_Comm made[KINDS];
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Comm_group(parent, &all);
  int count = 0;
  int everywhere = 1;
  while (everywhere && count < KINDS) {
    const int code = construct(count, parent, all, made);
    EXPECT(code == MPI_SUCCESS || code == MPIX_ERR_PROC_FAILED);
    everywhere = code == MPI_SUCCESS;
    count += everywhere;
    MPIX_Comm_agree(parent, &everywhere);
  }
  while (count-- > 0) {
    MPI_Comm_free(&made[count]);
  }
  MPI_Group_free(&all);
  return everywhere;
}

static void constructors(void) {
  EXPECT(construct_all_kinds(MPI_COMM_WORLD));
  /* The victim must not die while another rank still needs a message of that round. */
  int flag = 1;
  EXPECT(is_allowed(MPIX_Comm_agree(MPI_COMM_WORLD, &flag)));
  const long victim = draw(&seed, ranks);
  if (rank == victim) {
    die_after(draw(&seed, 5000));
  }
  while (construct_all_kinds(MPI_COMM_WORLD)) {
  }
}

static void recover_in_vain(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    MPI_Comm doomed = MPI_COMM_NULL;
    MPI_Comm shrunk = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &doomed);
    MPI_Send(&round, 1, MPI_INT, (rank + 1) % ranks, 0, doomed);
    if (rank == round % ranks) {
      MPIX_Comm_revoke(doomed);
    }
    EXPECT(MPIX_Comm_shrink(doomed, &shrunk) == MPI_SUCCESS);
    MPI_Comm_free(&shrunk);
    MPI_Comm_free(&doomed);
  }
}

/* Decisions, bulletins and unreceived messages are all let go. */
static void memory(void) {
  enum { ROUNDS = 2000, BYTES_IN_A_ROUND = 16 };
  recover_in_vain(ROUNDS / 2);
  const size_t before = mallinfo2().uordblks;
  recover_in_vain(ROUNDS);
  EXPECT(mallinfo2().uordblks < before + (size_t)ROUNDS * BYTES_IN_A_ROUND);
}

/* Rank 0 is seldom in MPI, so connecting to it is slow, and the others die at each stage of that.
 */
static void first_contact(void) {
  int found = 0;
  if (rank != 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    die_after(rank * 5000L);
    MPI_Isend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    for (;;) {
      MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
      usleep(300);
    }
  }
  while (failed_count(MPI_COMM_WORLD) < ranks - 1) {
    usleep(3000);
  }
}

/* Some ranks are in MPI_Finalize or past it by the time that the victims die. */
static void finalizing(void) {
  EXPECT(is_allowed(MPI_Barrier(MPI_COMM_WORLD)));
  for (int left = 3; left > 0; --left) {
    const long victim = draw(&seed, 1 + draw(&seed, ranks - 1));
    const long delay = draw(&seed, 2000);
    if (rank == victim) {
      die_after(delay);
    }
  }
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*play)(void);
  } scenes[] = {{"named_source", named_source},
                {"any_source", any_source},
                {"all_of_several", all_of_several},
                {"earlier_call", earlier_call},
                {"survivors_construct", survivors_construct},
                {"acknowledged_by_all", acknowledged_by_all},
                {"constructors", constructors},
                {"memory", memory},
                {"first_contact", first_contact},
                {"finalizing", finalizing}};
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  rank = rank_in(MPI_COMM_WORLD);
  ranks = size_of(MPI_COMM_WORLD);
  seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
  size_t chosen = 0;
  while (strcmp(scenes[chosen].name, argv[1]) != 0) {
    EXPECT(++chosen < sizeof scenes / sizeof *scenes);
  }
  scenes[chosen].play();
  EXPECT(MPI_Finalize() == MPI_SUCCESS);
  puts(argv[1]);
  return 0;
}
