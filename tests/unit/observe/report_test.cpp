// The words of reports.
#include <gtest/gtest.h>

#include "observe/report/sentences.hpp"
#include "observe/report/words.hpp"
#include "scenes.hpp"

namespace weft::test {
namespace {

using Lines = std::vector<std::string>;

Lines report_on_job(const JobSnapshot& job) {
  return report_on({&job, 1});
}

std::string words_for(std::string_view call, const WaitRecord& wait) {
  return threads_in_words({{in_wait(call, {wait})}});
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
          "each of ranks 1,8 waits in MPI_Finalize for the other ranks", "rank 4 is outside MPI",
          "each of ranks 5-6 has finalized", "rank 11 has yet to start MPI",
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
    WaitRecord wait = receive(0);
    wait.peer = peer;
    return waiting({in_wait("MPI_Recv", {wait})});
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

TEST(Reports, CountPeersFromEachRankInALargeRing) {
  JobSnapshot job = ring_of(1000);
  for (int rank = 0; rank < 1000; ++rank) {
    job.ranks[rank].statement->threads[0].nanoseconds = 3'000'000'000 + rank * 500'000LL;
  }
  EXPECT_EQ(
      report_on_job(job),
      (Lines{"each of ranks 0-999 waits in MPI_Recv for a message from rank r+1 with tag 7 on "
             "MPI_COMM_WORLD (for 3.0 s to 3.5 s)",
             "r is each rank's own number, and rank 0 follows rank 999",
             "the cycle of ranks: 0 -> 1 -> 2 -> 3 -> (992 more) -> 996 -> 997 -> 998 -> 999 "
             "-> 0"}));
}

TEST(Reports, FitAThousandRanksOfAStencilOnAScreen) {
  JobSnapshot job;
  for (int rank = 0; rank < 1000; ++rank) {
    std::vector<WaitRecord> faces;
    for (const int step : {-1, 1, -10, 10, -100, 100}) {
      const int stride = std::abs(step);
      const int place = (rank / stride % 10 + 10 + step / stride) % 10;
      const int peer = rank + (place - rank / stride % 10) * stride;
      faces.push_back(receive(peer, peer, 800 + rank % 3));
    }
    job.ranks.push_back(saying({{in_wait("MPI_Waitall", faces)}}));
  }
  const Lines lines = report_on_job(job);
  // Along two of the axes, the way round is another step than the way along.
  ASSERT_EQ(lines.size(), 6 + 4 + 1);
  EXPECT_EQ(
      std::ranges::count(lines,
                         "each of ranks 0,10,...,990 waits in MPI_Waitall for a message from "
                         "rank r+9 with tag r+9 on MPI_COMM_WORLD (room for 800 to 802 bytes)"),
      1);
  EXPECT_LT(std::ranges::max(lines, {}, &std::string::size).size(), 200);
}

TEST(Reports, StopAfterFortyLinesAndGiveEachRanksFirstBeforeAnySecond) {
  JobSnapshot job;
  for (int rank = 0; rank < 30; ++rank) {
    job.ranks.push_back(saying({{in_wait(
        "MPI_Waitall", {receive(0, 1000 * rank + 100), receive(0, 1000 * rank + 200)})}}));
  }
  const Lines lines = report_on_job(job);
  ASSERT_EQ(lines.size(), 41);
  EXPECT_TRUE(lines[39].starts_with("rank 29 waits"));
  EXPECT_EQ(lines[40], "and 20 more such lines");
}

TEST(Reports, LeaveOutTheTimeAndALoneSizeInADeadlock) {
  JobSnapshot job{.ranks = {saying({{in_wait("MPI_Recv", {receive(0, 7, 16)})}})}};
  job.ranks[0].statement->threads[0].nanoseconds = 42'000'000;
  const std::string line =
      "rank 0 waits in MPI_Recv for a message from rank 0 with tag 7 on MPI_COMM_WORLD";
  EXPECT_EQ(report_on({&job, 1}, Occasion::deadlock), Lines{line});
  EXPECT_EQ(report_on_job(job), Lines{line + " (room for 16 bytes; for 42 ms)"});
}

TEST(Reports, SayWhatIsNotKnownOfARank) {
  using Answer = RankSnapshot::Answer;
  JobSnapshot job{.ranks = std::vector(5, RankSnapshot{RankSnapshot::Stage::in_mpi, true})};
  job.ranks[0].answer = Answer::stopped;
  job.ranks[1].answer = Answer::none;
  job.ranks[2].answer = Answer::unready;
  job.ranks[3] = saying({.threads = {{.call = {"MPI_Pack"}}}, .lists_known = false});
  job.ranks[4] = saying({{in_collective("MPI_Barrier")}});
  job.ranks[4].running = false;
  EXPECT_EQ(report_on_job(job),
            (Lines{"rank 0 is stopped", "rank 1 has not answered",
                   "rank 2 is starting MPI, as in MPI_Init, or ending it",
                   "rank 3 is busy in MPI_Pack", "rank 4 has ended; what it last posted follows",
                   "rank 4 waits in MPI_Barrier for the other ranks of MPI_COMM_WORLD",
                   "rank 3 has not paused to list its requests, locks and messages"}));
}

TEST(Reports, ShowSixteenBatchesOfUnmatchedMessagesAndCountTheRest) {
  JobSnapshot job = all_in(in_collective("MPI_Barrier"));
  std::vector<WaitRecord> messages;
  for (int tag = 0; tag < 40; tag += 2) {
    messages.push_back(receive(11, tag, 8));
  }
  job.ranks[3].statement->unmatched = folded(messages);
  const Lines lines = report_on_job(job);
  ASSERT_EQ(lines.size(), 18);
  EXPECT_EQ(lines[16],
            "rank 3 holds unmatched messages: 8 bytes from rank 11 with tag 30 on MPI_COMM_WORLD");
  EXPECT_EQ(lines[17], "rank 3 holds 4 more unmatched messages");
}

TEST(Reports, NameWhoeverKeepsARankFromALock) {
  const auto wanting = [](int target, bool exclusive) {
    return saying({{in_wait("MPI_Win_lock", {lock_of(target, exclusive)})}});
  };
  JobSnapshot job{.ranks = {wanting(0, true), wanting(0, false), wanting(1, false),
                            wanting(2, true), computing(), computing(), computing()}};
  job.ranks[4].statement->locks = job.ranks[5].statement->locks = folded({lock_of(0, false)});
  job.ranks[6].statement->locks = folded({lock_of(1, true)});
  const auto line = [](int rank, const std::string& lock, const std::string& obstacle) {
    return "rank " + std::to_string(rank) + " waits in MPI_Win_lock for the " + lock +
           " on window 'halo' of 64 bytes, " + obstacle;
  };
  EXPECT_EQ(report_on_job(job),
            (Lines{line(0, "exclusive lock of rank 0", "held shared by ranks 4-5"),
                   line(1, "shared lock of rank 0", "behind the exclusive request of rank 0"),
                   line(2, "shared lock of rank 1", "held exclusively by rank 6"),
                   line(3, "exclusive lock of rank 2", "which no rank is known to hold"),
                   "each of ranks 4-6 is outside MPI",
                   "each of ranks 4-5 holds the shared lock of rank 0 on window 'halo' of 64 bytes",
                   "rank 6 holds the exclusive lock of rank 1 on window 'halo' of 64 bytes"}));
}

TEST(Words, NameWildcardsOtherJobsAndSpentCredit) {
  WaitRecord wait = receive(ProcessRecord::anybody, EnvelopeRecord::any_tag);
  wait.object = {.kind = ObjectRecord::Kind::intercommunicator, .ranks = 2, .remote_ranks = 3};
  EXPECT_EQ(words_for("MPI_Recv", wait),
            "waits in MPI_Recv for a message from any rank with any tag on an intercommunicator "
            "of 2 local and 3 remote ranks");
  wait = {{wait.object, {2, 0x5f3a9c01'00000000}, 4}, WaitRecord::Kind::send};
  wait.object.name = {"rows"};
  wait.spent_credit = 0;
  EXPECT_EQ(words_for("MPI_Send", wait),
            "waits in MPI_Send for its message to rank 2 of job 5f3a9c01 with tag 4 on "
            "communicator 'rows' to be received, as earlier messages have used up "
            "p2p_eager_credit (0 bytes)");
}

TEST(Words, TellPartitionsThatAreNotReadyFromThoseThatAreNotReceived) {
  WaitRecord wait{{world, {1}, 3}, WaitRecord::Kind::send};
  wait.partitioned = true;
  EXPECT_EQ(words_for("MPI_Wait", wait),
            "waits in MPI_Wait for its partitioned message to rank 1 with tag 3 on MPI_COMM_WORLD "
            "to be received");
  wait.unready_partitions = 1;
  wait.peer = {};
  EXPECT_EQ(words_for("MPI_Wait", wait),
            "waits in MPI_Wait for MPI_Pready on 1 partition of its message to MPI_PROC_NULL with "
            "tag 3 on MPI_COMM_WORLD");
}

TEST(Words, OfAComponentComeWithWhatItHasNamed) {
  WaitRecord wait = record_of_words("the baton");
  EXPECT_EQ(words_for("MPI_Bcast", wait), "waits in MPI_Bcast for the baton");
  static_cast<EnvelopeRecord&>(wait) = {world, {3}, 9};
  EXPECT_EQ(words_for("MPI_Bcast", wait),
            "waits in MPI_Bcast for the baton (rank 3, tag 9, MPI_COMM_WORLD)");
  static_cast<EnvelopeRecord&>(wait) = {halo, {3}};
  EXPECT_EQ(words_for("MPI_Put", wait),
            "waits in MPI_Put for the baton (rank 3) on window 'halo' of 64 bytes");
}

TEST(Words, KeepANameFromSteeringTheTerminal) {
  const auto shown = [](std::string_view name) {
    return in_words(ObjectRecord{.kind = ObjectRecord::Kind::file, .name = name});
  };
  EXPECT_EQ(shown("a\033[2J\n\177\1p1 2\2"), R"(file 'a\x1b[2J\x0a\x7f\x01p1 2\x02')");
  EXPECT_EQ(shown("\xc2\x9b|\x9b|\xc0\x9b|\xe2\x82"), R"(file '\xc2\x9b|\x9b|\xc0\x9b|\xe2\x82')");
  EXPECT_EQ(shown(std::string{'\xe2', '\x80', '\xae'}), R"(file '\xe2\x80\xae')");
  EXPECT_EQ(shown("Größe {} 格子"), "file 'Größe {} 格子'");
}

TEST(Words, ForManyRanksAreShort) {
  std::vector<int> ranks;
  for (int rank = 0; rank < 1000; ++rank) {
    if (rank % 10 != 9) {
      ranks.push_back(rank);
    }
  }
  EXPECT_EQ(numbers_in_words(ranks), "0-8,10-18,20-28,30-38,40-48,50-58,60-68,70-78 and 828 more");
  EXPECT_EQ(numbers_in_words(std::vector{0, 2, 4, 6, 8, 10, 11}), "0,2,4,6,8,10-11");
}

}  // namespace
}  // namespace weft::test
