// Revoking, agreeing and shrinking while nobody dies. tests/tools/survival has the deaths.
#include <mpi-ext.h>

#include "support.hpp"

namespace weft::test {
namespace {

constexpr int long_count = 1 << 18;

bool is_revoked(MPI_Comm communicator) {
  int flag = -1;
  OK(MPIX_Comm_is_revoked(communicator, &flag));
  return flag != 0;
}

void revoke_from_last_rank(MPI_Comm communicator) {
  OK(MPI_Barrier(MPI_COMM_WORLD));
  if (rank() == ranks() - 1) {
    OK(MPIX_Comm_revoke(communicator));
  }
}

TEST(Recovery, ARevocationEndsWhatWaitsOnEveryRank) {
  const Comm doomed = dup(MPI_COMM_WORLD);
  const int next = (rank() + 1) % ranks();
  Ints data(long_count, 7);
  Ints room(2, -1);
  std::vector<MPI_Request> requests(5);
  OK(MPI_Irecv(room.data(), 1, MPI_INT, next, 0, doomed, requests.data()));
  OK(MPI_Irecv(&room[1], 1, MPI_INT, MPI_ANY_SOURCE, 0, doomed, &requests[1]));
  OK(MPI_Issend(data.data(), 1, MPI_INT, next, 1, doomed, &requests[2]));
  OK(MPI_Issend(data.data(), long_count, MPI_INT, next, 1, doomed, &requests[3]));
  OK(MPI_Issend(data.data(), 1, MPI_INT, rank(), 1, doomed, &requests[4]));
  EXPECT_FALSE(is_revoked(doomed));
  revoke_from_last_rank(doomed);
  EXPECT_CLASS(MPI_Probe(next, 0, doomed, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
  for (MPI_Request& request : requests) {
    EXPECT_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    EXPECT_EQ(request, MPI_REQUEST_NULL);
  }
  EXPECT_TRUE(is_revoked(doomed));
  EXPECT_EQ(room, Ints(2, -1));
}

TEST(Recovery, ARevocationReleasesTheSenderOfAProbedMessage) {
  const Comm doomed = dup(MPI_COMM_WORLD);
  Ints data(long_count, 7);
  MPI_Request send = MPI_REQUEST_NULL;
  MPI_Message message = MPI_MESSAGE_NULL;
  OK(MPI_Issend(data.data(), long_count, MPI_INT, (rank() + 1) % ranks(), 0, doomed, &send));
  OK(MPI_Mprobe(MPI_ANY_SOURCE, 0, doomed, &message, MPI_STATUS_IGNORE));
  revoke_from_last_rank(doomed);
  const int sent = error_class(MPI_Wait(&send, MPI_STATUS_IGNORE));
  EXPECT_TRUE(sent == MPI_SUCCESS || sent == MPIX_ERR_REVOKED);
  while (!is_revoked(doomed)) {
  }
  OK(MPI_Barrier(MPI_COMM_WORLD));
  EXPECT_TRUE(is_revoked(doomed));
  EXPECT_CLASS(MPI_Mrecv(data.data(), long_count, MPI_INT, &message, MPI_STATUS_IGNORE),
               MPIX_ERR_REVOKED);
}

TEST(Recovery, WaitingForAllEndsAtARevocationAndLeavesOtherCommunicatorsPending) {
  const Comm doomed = dup(MPI_COMM_WORLD);
  std::array<MPI_Request, 2> requests{};
  std::array<MPI_Status, 2> statuses{};
  OK(MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_SELF, requests.data()));
  OK(MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, doomed, &requests[1]));
  revoke_from_last_rank(doomed);
  EXPECT_CLASS(MPI_Waitall(2, requests.data(), statuses.data()), MPI_ERR_IN_STATUS);
  EXPECT_EQ(statuses[0].MPI_ERROR, MPI_ERR_PENDING);
  EXPECT_EQ(statuses[1].MPI_ERROR, MPIX_ERR_REVOKED);
  OK(MPI_Send(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_SELF));
  OK(MPI_Waitall(2, requests.data(), statuses.data()));
}

TEST(Recovery, ARevokedCommunicatorRefusesAllButRecovery) {
  const Comm doomed = dup(MPI_COMM_WORLD);
  const Comm child = dup(doomed);
  const Group world = group_of(MPI_COMM_WORLD);
  int number = 0;
  int other = 0;
  MPI_Request persistent = MPI_REQUEST_NULL;
  OK(MPI_Send_init(&number, 1, MPI_INT, 0, 0, doomed, &persistent));
  revoke_from_last_rank(doomed);
  EXPECT_CLASS(MPI_Barrier(doomed), MPIX_ERR_REVOKED);
  EXPECT_CLASS(MPI_Send(&number, 1, MPI_INT, 0, 0, doomed), MPIX_ERR_REVOKED);
  EXPECT_CLASS(MPI_Recv(&number, 1, MPI_INT, 0, 0, doomed, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
  EXPECT_CLASS(MPI_Iprobe(0, 0, doomed, &number, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
  EXPECT_CLASS(MPI_Sendrecv(&number, 1, MPI_INT, rank(), 0, &other, 1, MPI_INT, rank(), 0, doomed,
                            MPI_STATUS_IGNORE),
               MPIX_ERR_REVOKED);
  MPI_Comm made = MPI_COMM_NULL;
  EXPECT_CLASS(MPI_Comm_dup(doomed, &made), MPIX_ERR_REVOKED);
  EXPECT_CLASS(MPI_Comm_split(doomed, 0, 0, &made), MPIX_ERR_REVOKED);
  EXPECT_CLASS(MPI_Comm_create_group(doomed, world, 0, &made), MPIX_ERR_REVOKED);

  std::vector<MPI_Request> requests(4);
  OK(MPI_Isend(&number, 1, MPI_INT, 0, 0, doomed, requests.data()));
  OK(MPI_Irecv(&other, 1, MPI_INT, 0, 0, doomed, &requests[1]));
  OK(MPI_Ibarrier(doomed, &requests[2]));
  OK(MPI_Comm_idup(doomed, &made, &requests[3]));
  OK(MPI_Start(&persistent));
  requests.push_back(persistent);
  for (MPI_Request& request : requests) {
    EXPECT_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
  }
  OK(MPI_Request_free(&persistent));

  EXPECT_FALSE(is_revoked(child));
  OK(MPI_Barrier(child));
  OK(MPIX_Comm_shrink(doomed, &made));
  EXPECT_EQ(rank(made), rank());
  OK(MPI_Allreduce(MPI_IN_PLACE, &(number = 1), 1, MPI_INT, MPI_SUM, made));
  EXPECT_EQ(number, ranks());
  OK(MPI_Comm_free(&made));
}

TEST(Recovery, ARevocationPassesRanksThatHaveFreedTheCommunicatorOrNotYetMadeIt) {
  const Comm parent = dup(MPI_COMM_WORLD);
  const bool is_late = rank() == 0 && ranks() > 1;
  MPI_Comm doomed = MPI_COMM_NULL;
  if (!is_late) {
    OK(MPI_Comm_dup(parent, &doomed));
    if (rank() == ranks() - 1) {
      OK(MPIX_Comm_revoke(doomed));
    } else if (rank() == ranks() / 2) {
      EXPECT_CLASS(MPI_Recv(nullptr, 0, MPI_INT, 0, 0, doomed, MPI_STATUS_IGNORE),
                   MPIX_ERR_REVOKED);
    }
    OK(MPI_Comm_free(&doomed));
  }
  OK(MPI_Barrier(MPI_COMM_WORLD));
  if (is_late) {
    OK(MPI_Comm_dup(parent, &doomed));
    EXPECT_CLASS(MPI_Recv(nullptr, 0, MPI_INT, 1, 0, doomed, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    OK(MPI_Comm_free(&doomed));
  }
}

TEST(Recovery, AgreementsGiveTheBitwiseAndInAnyOrderOfWaiting) {
  const Comm council = dup(MPI_COMM_WORLD);
  constexpr int rounds = 6;
  const auto flag_of = [](int voter, int round) { return ~(1 << ((voter + round) % 20)); };
  Ints flags(rounds);
  std::vector<MPI_Request> requests(rounds, MPI_REQUEST_NULL);
  for (int round = 0; round < rounds; ++round) {
    flags[round] = flag_of(rank(), round);
    OK(round == 3 ? MPIX_Comm_agree(council, &flags[round])
                  : MPIX_Comm_iagree(council, &flags[round], &requests[round]));
    if (round == 1) {
      OK(MPIX_Comm_revoke(council));
    }
  }
  for (int round = rounds - 1; round >= 0; --round) {
    OK(MPI_Wait(&requests[round], MPI_STATUS_IGNORE));
    int expected = ~0;
    for (int voter = 0; voter < ranks(); ++voter) {
      expected &= flag_of(voter, round);
    }
    EXPECT_EQ(flags[round], expected);
  }
}

TEST(Recovery, EachSideOfAnIntercommunicatorGetsTheOthersFlagsAndShrinksToItself) {
  if (ranks() < 2) {
    return;
  }
  const int side = rank() % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  OK(MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half));
  OK(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - side, 0, &both));
  int flag = rank() < 2 ? 1 << side : 3;
  OK(MPIX_Comm_agree(both, &flag));
  EXPECT_EQ(flag, 1 << (1 - side));

  MPI_Comm shrunk = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPIX_Comm_ishrink(both, &shrunk, &request));
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  OK(MPI_Comm_compare(both, shrunk, &flag));
  EXPECT_EQ(flag, MPI_CONGRUENT);
  OK(MPI_Barrier(shrunk));
  for (MPI_Comm* each : {&shrunk, &both, &half}) {
    OK(MPI_Comm_free(each));
  }
}

TEST(Recovery, NobodyHasFailed) {
  MPI_Group failed = MPI_GROUP_NULL;
  int acknowledged = -1;
  OK(MPIX_Comm_get_failed(MPI_COMM_WORLD, &failed));
  EXPECT_EQ(failed, MPI_GROUP_EMPTY);
  OK(MPIX_Comm_ack_failed(MPI_COMM_WORLD, ranks(), &acknowledged));
  EXPECT_EQ(acknowledged, 0);
  OK(MPIX_Comm_failure_ack(MPI_COMM_WORLD));
  OK(MPIX_Comm_failure_get_acked(MPI_COMM_WORLD, &failed));
  EXPECT_EQ(failed, MPI_GROUP_EMPTY);
  EXPECT_CLASS(MPIX_Comm_ack_failed(MPI_COMM_WORLD, -1, &acknowledged), MPI_ERR_ARG);
}

}  // namespace
}  // namespace weft::test
