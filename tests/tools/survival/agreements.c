/* agreements SEED: ranks do nothing but agree and shrink, while up to half of them die at random
 * moments. The first ranks, which coordinate, are the likeliest victims. */
#include "survival.h"

enum { OVERLAPPING = 3 };

static int rank;
static int ranks;
/* Of every decision so far. */
static uint64_t history;

static void note(long value) {
  history = history * 1099511628211U + (uint64_t)value;
}

static int members_of(MPI_Group group) {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  int members = 0;
  for (int other = 0; other < ranks; ++other) {
    int place = MPI_UNDEFINED;
    MPI_Group_translate_ranks(world, 1, &other, group, &place);
    members |= place != MPI_UNDEFINED ? 1 << other : 0;
  }
  MPI_Group_free(&world);
  MPI_Group_free(&group);
  return members;
}

/* Each rank clears its own bit, so the bits that are left are those of the ranks without a vote. */
static void check_decision(MPI_Comm communicator, int code, int flag) {
  MPI_Group members = MPI_GROUP_NULL;
  MPI_Group failed = MPI_GROUP_NULL;
  MPI_Comm_group(communicator, &members);
  MPIX_Comm_get_failed(communicator, &failed);
  EXPECT(code == MPI_SUCCESS || class_of(code) == MPIX_ERR_PROC_FAILED);
  EXPECT((flag & members_of(members) & ~members_of(failed)) == 0);
  note(class_of(code));
  note(flag);
}

static void agree_several_times(MPI_Comm communicator) {
  int flags[OVERLAPPING];
  MPI_Request requests[OVERLAPPING];
  for (int index = 0; index < OVERLAPPING; ++index) {
    flags[index] = ~(1 << rank);
    EXPECT(MPIX_Comm_iagree(communicator, &flags[index], &requests[index]) == MPI_SUCCESS);
  }
  int flag = ~(1 << rank);
  int code = MPIX_Comm_agree(communicator, &flag);
  check_decision(communicator, code, flag);
  for (int index = 0; index < OVERLAPPING; ++index) {
    code = MPI_Wait(&requests[index], MPI_STATUS_IGNORE);
    check_decision(communicator, code, flags[index]);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  rank = rank_in(MPI_COMM_WORLD);
  ranks = size_of(MPI_COMM_WORLD);
  uint64_t state = strtoull(argv[1], NULL, 10);
  int victims = 0;
  long own_delay = -1;
  const long common_delay = draw(&state, 3000);
  for (long left = 1 + draw(&state, ranks / 2); left > 0; --left) {
    const int victim = (int)draw(&state, 1 + draw(&state, ranks));
    const long delay = common_delay + draw(&state, 3000);
    victims |= 1 << victim;
    own_delay = victim == rank ? delay : own_delay;
  }
  agree_several_times(MPI_COMM_WORLD);
  if (own_delay >= 0) {
    die_after(own_delay);
  }

  MPI_Comm survivors = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &survivors);
  for (int members = victims; (members & victims) != 0;) {
    agree_several_times(MPI_COMM_WORLD);
    agree_several_times(survivors);
    if (draw(&state, 2) == 0) {
      MPIX_Comm_failure_ack(MPI_COMM_WORLD);
    }
    MPI_Comm shrunk = MPI_COMM_NULL;
    EXPECT(MPIX_Comm_shrink(survivors, &shrunk) == MPI_SUCCESS);
    MPI_Comm_free(&survivors);
    survivors = shrunk;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm_group(survivors, &group);
    members = members_of(group);
    EXPECT((members | victims) == (1 << ranks) - 1);
    note(members);
  }

  uint64_t extremes[2] = {history, ~history};
  EXPECT(MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_UINT64_T, MPI_MAX, survivors) == MPI_SUCCESS);
  EXPECT(extremes[0] == history && extremes[1] == ~history);
  if (rank_in(survivors) == 0) {
    printf("%d died\n", ranks - size_of(survivors));
  }
  MPI_Comm_free(&survivors);
  EXPECT(MPI_Finalize() == MPI_SUCCESS);
  return 0;
}
