// The words of reports, and the notices that their records come from.
#include <gtest/gtest.h>

#include <cstring>
#include <memory>

#include "observe/board.hpp"
#include "observe/words.hpp"
#include "scenes.hpp"

namespace weft::test {
namespace {

using Lines = std::vector<std::string>;

Lines report_on_job(const JobSnapshot& job) {
  return report_on({&job, 1});
}

std::string words_for(const WaitRecord& wait) {
  return waits_in_words(*waiting({wait}).standstill);
}

TEST(Reports, PutLikeRanksOnOneLineInTheOrderOfTheirFirst) {
  JobSnapshot job = all_in(in_collective("MPI_Barrier"));
  job.ranks[1] = job.ranks[8] = waiting({finalizing()});
  job.ranks[4] = computing();
  job.ranks[5] = job.ranks[6] = exited();
  job.ranks[11] = {RankSnapshot::Stage::outside_mpi, true};
  EXPECT_EQ(
      report_on_job(job),
      (Lines{
          "each of ranks 0,2-3,7,9-10 waits in MPI_Barrier for the other ranks of MPI_COMM_WORLD",
          "each of ranks 1,8 waits in MPI_Finalize for the other ranks",
          "rank 4 is not blocked in MPI", "each of ranks 5-6 has finalized",
          "the cycle of ranks: 0 -> 1 -> 0"}));
}

TEST(Reports, AreEmptyWhenNoRankIsInMpi) {
  EXPECT_EQ(report_on_job({.ranks = {exited(), {RankSnapshot::Stage::outside_mpi, true}}}),
            Lines());
}

TEST(Reports, GiveEveryJobsRanksBeforeAnyCycle) {
  std::vector jobs{ring_of(1), ring_of(1, 2)};
  jobs[1].label = " of spawned job 2";
  const std::string wait =
      " waits in MPI_Recv for a message from rank 0 with tag 7 on MPI_COMM_WORLD";
  EXPECT_EQ(report_on(jobs),
            (Lines{"rank 0" + wait, "rank 0 of spawned job 2" + wait, "the cycle of ranks: 0 -> 0",
                   "the cycle of ranks of spawned job 2: 0 -> 0"}));
}

TEST(Reports, GiveAJobOneNameAndFollowACycleThroughIt) {
  std::vector jobs{ring_of(1), ring_of(2, 2)};
  jobs[1].label = " of spawned job 2";
  const auto receiving_from = [](ProcessRecord peer) {
    WaitRecord wait = receiving(0);
    wait.peer = peer;
    return waiting({wait});
  };
  jobs[0].ranks[0] = receiving_from({1, 2});
  jobs[1].ranks = {receiving_from({4, 0x5f3a9c01'00000000}), receiving_from({0, 1})};
  const auto line = [](const std::string& waiter, const std::string& source) {
    return waiter + " waits in MPI_Recv for a message from " + source +
           " with tag 7 on MPI_COMM_WORLD";
  };
  EXPECT_EQ(report_on(jobs), (Lines{line("rank 0", "rank 1 of spawned job 2"),
                                    line("rank 0 of spawned job 2", "rank 4 of job 5f3a9c01"),
                                    line("rank 1 of spawned job 2", "rank 0 of the first job"),
                                    "the cycle of ranks: 0 -> 1 of spawned job 2 -> 0"}));
}

TEST(Reports, StopAfterFortyLines) {
  const Lines lines = report_on_job(ring_of(100));
  ASSERT_EQ(lines.size(), 42);
  EXPECT_TRUE(lines[39].starts_with("rank 39 waits"));
  EXPECT_EQ(lines[40], "and 60 more such lines");
}

TEST(Reports, ShowFourUnmatchedMessagesAndCountTheRest) {
  JobSnapshot job = all_in(in_collective("MPI_Barrier"));
  for (int tag = 0; tag < 7; ++tag) {
    job.ranks[3].standstill->unmatched.add({{world, {11}, tag}, 8});
  }
  std::string expected = "rank 3 holds unmatched messages: ";
  for (const char* tag : {"0", "1", "2", "3"}) {
    expected += std::string("8 bytes from rank 11 with tag ") + tag + " on MPI_COMM_WORLD; ";
  }
  EXPECT_EQ(report_on_job(job).at(1), expected + "and 3 more");
}

TEST(Words, NameWildcardsOtherJobsAndSpentCredit) {
  WaitRecord wait = receiving(ProcessRecord::anybody, EnvelopeRecord::any_tag);
  wait.object = {.kind = ObjectRecord::Kind::intercommunicator, .ranks = 2, .remote_ranks = 3};
  EXPECT_EQ(words_for(wait),
            "waits in MPI_Recv for a message from any rank with any tag on an intercommunicator "
            "of 2 local and 3 remote ranks");
  wait = {{wait.object, {2, 0x5f3a9c01'00000000}, 4}, WaitRecord::Kind::send, {"MPI_Send"}};
  wait.object.name = {"rows"};
  wait.spent_credit = 0;
  EXPECT_EQ(words_for(wait),
            "waits in MPI_Send for its message to rank 2 of job 5f3a9c01 with tag 4 on "
            "communicator 'rows' to be received, as earlier messages have used up "
            "p2p_eager_credit (0 bytes)");
}

TEST(Words, CountTheOtherRequestsThatWouldEndAWait) {
  WaitRecord wait = receiving(2);
  const std::string alone = words_for(wait);
  wait.alternatives = 1;
  EXPECT_EQ(words_for(wait), alone + ", or for 1 other request");
  wait.alternatives = 19;
  EXPECT_EQ(words_for(wait), alone + ", or for any of 19 other requests");
}

TEST(Words, TellPartitionsThatAreNotReadyFromThoseThatAreNotReceived) {
  WaitRecord wait{{world, {1}, 3}, WaitRecord::Kind::send, {"MPI_Wait"}};
  wait.partitioned = true;
  EXPECT_EQ(words_for(wait),
            "waits in MPI_Wait for its partitioned message to rank 1 with tag 3 on MPI_COMM_WORLD "
            "to be received");
  wait.unready_partitions = 1;
  wait.peer = {};
  EXPECT_EQ(words_for(wait),
            "waits in MPI_Wait for MPI_Pready on 1 partition of its message to MPI_PROC_NULL with "
            "tag 3 on MPI_COMM_WORLD");
}

TEST(Words, OfAComponentComeWithWhatItHasNamed) {
  WaitRecord wait{{}, WaitRecord::Kind::condition, {"MPI_Win_lock"}};
  wait.what = {"the baton"};
  EXPECT_EQ(words_for(wait), "waits in MPI_Win_lock for the baton");
  static_cast<EnvelopeRecord&>(wait) = {world, {3}, 9};
  EXPECT_EQ(words_for(wait), "waits in MPI_Win_lock for the baton (rank 3, tag 9, MPI_COMM_WORLD)");
}

TEST(Words, CoverEightThreadsAndCountTheRest) {
  Standstill standstill;
  std::string expected = "waits in MPI_Finalize for the other ranks";
  for (int thread = 0; thread < dozen; ++thread) {
    standstill.waits.add(finalizing());
    expected += thread > 0 && thread < 8
                    ? ", and in another thread in MPI_Finalize for the other ranks"
                    : "";
  }
  EXPECT_EQ(waits_in_words(standstill), expected + ", and in 4 more");
}

TEST(Notices, ShowAStandstillUntilItIsWithdrawn) {
  const auto notice = std::make_unique<Notice>();
  EXPECT_FALSE(notice->standstill());
  notice->post(*waiting({receiving(5)}).standstill);
  EXPECT_EQ(waits_in_words(notice->standstill().value()), words_for(receiving(5)));
  notice->withdraw();
  EXPECT_FALSE(notice->standstill());
}

TEST(Notices, ThatARankHasOverwrittenAreReadWithinTheirBounds) {
  JobSnapshot job = ring_of(2);
  // Every count is then huge, no text has an end, and every flag is a valid `true`.
  std::memset(static_cast<void*>(&*job.ranks[1].standstill), 1, sizeof(Standstill));
  const Lines lines = report_on_job(job);
  ASSERT_EQ(lines.size(), 3);
  EXPECT_TRUE(lines[1].starts_with("rank 1 waits in " + std::string(64, '\1') + " for MPI_Pready"));
}

}  // namespace
}  // namespace weft::test
