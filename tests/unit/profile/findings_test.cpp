// Findings name the rank that is at fault, and no other.
#include "profile/findings/findings.hpp"

#include <gtest/gtest.h>

#include "simulation.hpp"

namespace weft::mpirun {
namespace {

/// A line for each finding.
std::string said_of(const JobProfile& job) {
  Names lines;
  for (const Finding& finding : JudgedJob(job).findings) {
    lines.push_back(finding.text + (finding.detail.empty() ? "" : "; " + finding.detail));
  }
  return joined(lines, "\n");
}

const std::string balanced = "no imbalance found: no one rank held up the others";

TEST(Findings, NameTheRankThatComesLateToACollective) {
  Simulation run(8);
  for (int step = 0; step < 10; ++step) {
    run.compute_on_all(0.059);
    run.meet(run.everyone, "MPI_Barrier", 70);
    run.compute(7, 0.041);
    run.allreduce(88);
  }
  EXPECT_EQ(said_of(run.finalize()),
            "ranks 0-6 spent 41% of the run in MPI_Allreduce at solver.c:88, waiting for rank 7; "
            "rank 7 computed 410 ms longer before MPI_Allreduce at solver.c:88");
}

TEST(Findings, NameEveryLateRank) {
  Simulation run(8);
  run.compute(2, 0.9);
  run.compute(5, 1);
  run.allreduce(88);
  EXPECT_EQ(said_of(run.finalize()),
            "ranks 0-1,3-4,6-7 spent 100% of the run in MPI_Allreduce at solver.c:88, waiting for "
            "ranks 2,5; rank 5, the latest, computed 1.00 s longer before MPI_Allreduce at "
            "solver.c:88");
}

TEST(Findings, TellApartPhasesInWhichDifferentRanksAreLate) {
  Simulation run(2);
  run.compute(0, 1);
  run.allreduce(10);
  run.compute(1, 1);
  run.allreduce(20);
  EXPECT_EQ(said_of(run.finalize()),
            "rank 1 spent 50% of the run in MPI_Allreduce at solver.c:10, waiting for rank 0; "
            "rank 0 computed 1.00 s longer before MPI_Allreduce at solver.c:10\n"
            "rank 0 spent 50% of the run in MPI_Allreduce at solver.c:20, waiting for rank 1; "
            "rank 1 computed 1.00 s longer before MPI_Allreduce at solver.c:20");
}

TEST(Findings, DoNotBlameTheRanksThatLeaveAReductionAtOnce) {
  Simulation run(4);
  run.compute(2, 1);
  run.reduce(30);
  EXPECT_EQ(said_of(run.finalize()),
            "ranks 1,3 spent 100% of the run in MPI_Finalize at solver.c:99, waiting for rank 2; "
            "rank 2 computed 1.00 s longer before MPI_Reduce at solver.c:30\n"
            "rank 0 spent 100% of the run in MPI_Reduce at solver.c:30, waiting for rank 2; "
            "rank 2 computed 1.00 s longer before MPI_Reduce at solver.c:30");
}

TEST(Findings, BlameTheRootForABroadcastFromAnotherSiteAndNotALaterLeaf) {
  Simulation run(4);
  run.compute(0, 1);
  run.compute(3, 4);
  run.broadcast(10, 12);
  EXPECT_EQ(said_of(run.finalize()),
            "ranks 0-2 spent 75% of the run in MPI_Finalize at solver.c:99, waiting for rank 3; "
            "rank 3 computed 3.67 s longer before MPI_Bcast at solver.c:12\n"
            "ranks 1-2 spent 25% of the run in MPI_Bcast at solver.c:12, waiting for rank 0; "
            "rank 0 computed 1.00 s longer before MPI_Bcast at solver.c:10");
}

TEST(Findings, FollowLatenessFromRowsIntoColumns) {
  Simulation run(4);
  run.compute(3, 1);
  run.meet({0, 1}, "MPI_Allreduce", 10);
  run.meet({2, 3}, "MPI_Allreduce", 10);
  run.meet({0, 2}, "MPI_Allreduce", 20);
  run.meet({1, 3}, "MPI_Allreduce", 20);
  EXPECT_EQ(said_of(run.finalize()),
            "ranks 0-1 spent 100% of the run in MPI_Allreduce at solver.c:20, waiting for rank 3; "
            "rank 3 computed 1.00 s longer before MPI_Allreduce at solver.c:10\n"
            "rank 2 spent 100% of the run in MPI_Allreduce at solver.c:10, waiting for rank 3; "
            "rank 3 computed 1.00 s longer before MPI_Allreduce at solver.c:10");
}

TEST(Findings, BlameNoOneWhenLatenessRotates) {
  Simulation run(4);
  for (int step = 0; step < 20; ++step) {
    run.compute(step % 4, 0.1);
    run.allreduce(88);
  }
  EXPECT_EQ(said_of(run.finalize()),
            "ranks 0-3 spent 75% of the run in MPI_Allreduce at solver.c:88, and no one rank is to "
            "blame; a call took 75.0 ms, too long for its size: ranks are late in turn, or share "
            "cores");
}

TEST(Findings, AddUpWaitsThatAreSmallAtEachSite) {
  Simulation run(3);
  for (int line = 1; line <= 20; ++line) {
    run.compute_on_all(0.06);
    run.compute(1, 0.04);
    run.allreduce(line);
  }
  const std::string said = said_of(run.finalize());
  EXPECT_TRUE(said.starts_with("ranks 0,2 spent 40% of the run in MPI_Allreduce at")) << said;
  EXPECT_TRUE(
      said.ends_with(" and 19 other call sites, waiting for rank 1; rank 1 computed 800 ms longer"))
      << said;
}

TEST(Findings, AreNotMadeOfCollectivesThatAreSlowByTheirSize) {
  Simulation run(4);
  for (int step = 0; step < 5; ++step) {
    run.compute_on_all(0.01);
    run.meet(run.everyone, "MPI_Allreduce", 10, 0.3, 200'000'000);
    run.reduce(20, 0.3);
    run.meet(run.everyone, "MPI_Barrier", 30);
  }
  EXPECT_EQ(said_of(run.finalize()), balanced +
                                         "; the costliest call is MPI_Allreduce at solver.c:10, "
                                         "with 49% of the run and 300 ms a call");
}

TEST(Findings, AreNotMadeOfAPingPongOrALongTransfer) {
  Simulation run(2);
  for (int step = 0; step < 10; ++step) {
    run.compute(0, 0.1);
    run.message(0, 1, 10);
    run.compute(1, 0.1);
    run.message(1, 0, 20);
  }
  run.message(0, 1, 30, 2, 1U << 31);
  const JobProfile job = run.finalize();
  const std::vector<Finding> findings = JudgedJob(job).findings;
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings.front().kind, "balanced");
}

TEST(Findings, TellAWaitFromATransferBetweenTheSameRanks) {
  Simulation run(2);
  run.message(0, 1, 10, 3, 1U << 31);
  run.compute(0, 1);
  run.message(0, 1, 20);
  EXPECT_EQ(said_of(run.finalize()),
            "rank 1 spent 25% of the run in MPI_Recv at solver.c:21, waiting for rank 0; "
            "rank 0 computed 1.00 s longer before MPI_Send at solver.c:20");
}

TEST(Findings, FollowAChainOfMessagesToItsEnd) {
  Simulation run(12);
  run.compute_on_all(1);
  run.compute(11, 1);
  for (int rank = 11; rank > 0; --rank) {
    run.message(rank, rank - 1, 40);
  }
  EXPECT_EQ(said_of(run.finalize()),
            "ranks 0-10 spent 50% of the run in MPI_Recv at solver.c:41, waiting for rank 11; "
            "rank 11 computed 1.00 s longer before MPI_Send at solver.c:40");
}

TEST(Findings, DoNotBlameABusyRankForAPingPongThatItHadNoPartIn) {
  Simulation run(3);
  run.compute(2, 2);
  for (int step = 0; step < 10; ++step) {
    run.message(step % 2, 1 - step % 2, 10, 0.1);
  }
  EXPECT_EQ(said_of(run.finalize()),
            "ranks 0-1 spent 50% of the run in MPI_Finalize at solver.c:99, waiting for rank 2; "
            "rank 2 computed 2.00 s longer before MPI_Finalize at solver.c:99");
}

/// Rank 2 locks rank 0's window, and computes for a second before a call that the others wait out.
JobProfile with_a_held_lock(const Tally& call_after_computing) {
  Simulation run(4);
  run.call(2, {.call = "MPI_Win_lock", .peer = 0}, 10, 0);
  run.compute(2, 1);
  run.call(2, call_after_computing, 12, 0);
  for (const int rank : run.everyone) {
    if (rank != 2) {
      run.call(rank, {.call = "MPI_Win_lock", .peer = 0}, 11, 1);
    }
    run.call(rank, {.call = "MPI_Win_unlock", .peer = 0}, 13, 0);
  }
  return run.finalize();
}

TEST(Findings, BlameTheRankThatComputesWhileItHoldsALock) {
  EXPECT_EQ(said_of(with_a_held_lock({.call = "MPI_Put", .peer = 0})),
            "ranks 0-1,3 spent 100% of the run in MPI_Win_lock at solver.c:11, waiting for rank 2; "
            "rank 2 computed 1.00 s longer before MPI_Put at solver.c:12");
}

TEST(Findings, DoNotDenyAnImbalanceThatTheyCannotExplain) {
  EXPECT_EQ(said_of(with_a_held_lock({.call = "MPI_Type_commit"})),
            "ranks 0-1,3 spent 100% of the run in MPI_Win_lock at solver.c:11, and the profile "
            "cannot tell who is at fault; rank 2 computed 1.00 s longer, but no wait leads to it");
}

TEST(Findings, DoNotCallAShortUnevenRunBalanced) {
  Simulation run(2);
  run.compute(1, 0.01);
  EXPECT_TRUE(said_of(run.finalize()).starts_with("the run is too short to tell imbalance from"));
}

Simulation pipeline(int size) {
  Simulation run(size);
  for (const int rank : run.everyone) {
    run.compute(rank, 1);
    if (rank + 1 < size) {
      run.message(rank, rank + 1, 40);
    }
  }
  return run;
}

TEST(Findings, SeeAPipelineAndDoNotBlameItsLastStage) {
  const std::string rest =
      " of the run in MPI_Recv at solver.c:41, in a chain of waits that starts at rank 0; the "
      "ranks work in turn: each waits while those before it compute";
  EXPECT_EQ(said_of(pipeline(2).finalize()), "rank 1 spent 50%" + rest);
  EXPECT_EQ(said_of(pipeline(4).finalize()), "ranks 1-3 spent 50%" + rest);
  EXPECT_EQ(said_of(pipeline(12).finalize()), "ranks 1-11 spent 50%" + rest);
}

TEST(Findings, StillBlameAStageThatIsLateAfterAPipeline) {
  Simulation run = pipeline(4);
  run.allreduce(50);
  run.compute(3, 2);
  run.allreduce(60);
  const std::string said = said_of(run.finalize());
  EXPECT_NE(said.find("in MPI_Allreduce at solver.c:60, waiting for rank 3"), said.npos) << said;
  EXPECT_NE(said.find("in a chain of waits"), said.npos) << said;
}

TEST(Findings, NameAllTheEqualWorkersOfAFarm) {
  Simulation run(4);
  for (int task = 0; task < 5; ++task) {
    for (const int worker : {2, 1, 3}) {
      run.compute(worker, 0.2);
      run.message(worker, 0, 10);
    }
  }
  EXPECT_EQ(said_of(run.finalize()),
            "rank 0 spent 100% of the run in MPI_Recv at solver.c:11, waiting for ranks 1-3; "
            "each of those computed 1.00 s longer before MPI_Send at solver.c:10");
}

TEST(Findings, DoNotNameAWorkerThatComputedOnlyAfterItHadSent) {
  Simulation run(3);
  run.message(2, 0, 10);
  run.compute(2, 1);
  run.compute(1, 1);
  run.message(1, 0, 10);
  EXPECT_EQ(said_of(run.finalize()),
            "rank 0 spent 100% of the run in MPI_Recv at solver.c:11, waiting for rank 1; "
            "rank 1 computed 1.00 s longer before MPI_Send at solver.c:10");
}

TEST(Findings, DoNotExplainAWaitByADelayThatCameAfterIt) {
  Simulation run(2);
  run.compute(1, 0.98);
  run.message(1, 0, 10);
  run.compute(1, 1.02);
  run.meet(run.everyone, "MPI_Barrier", 20);
  EXPECT_EQ(said_of(run.finalize()),
            "rank 0 spent 51% of the run in MPI_Barrier at solver.c:20, waiting for rank 1; "
            "rank 1 computed 1.02 s longer before MPI_Barrier at solver.c:20\n"
            "rank 0 spent 49% of the run in MPI_Recv at solver.c:11, waiting for rank 1; "
            "rank 1 computed 2.00 s longer, 980 ms of it before MPI_Send at solver.c:10");
}

TEST(Findings, NameNoCallWhereTwoDelaysFitAWait) {
  Simulation run(2);
  for (const int line : {10, 20}) {
    run.compute(1, 1);
    run.message(1, 0, line);
  }
  EXPECT_EQ(said_of(run.finalize()),
            "rank 0 spent 50% of the run in MPI_Recv at solver.c:11, waiting for rank 1; "
            "rank 1 computed 2.00 s longer\n"
            "rank 0 spent 50% of the run in MPI_Recv at solver.c:21, waiting for rank 1; "
            "rank 1 computed 2.00 s longer");
}

TEST(Findings, SayWhereARankWasHeldUpInsideMpi) {
  Simulation run(4);
  run.compute_on_all(1);
  run.call(0, {.call = "MPI_File_write"}, 50, 2);
  EXPECT_EQ(said_of(run.finalize()),
            "ranks 1-3 spent 50% of the run in MPI_Finalize at solver.c:99, waiting for rank 0; "
            "rank 0 spent 1.00 s longer in MPI_File_write at solver.c:50");
}

TEST(Findings, CountTheTimeBetweenVainPollsAsWaiting) {
  Simulation run(2);
  run.compute(1, 1);
  run.compute(0, 0.9);
  run.call(0, {.call = "MPI_Iprobe", .in_vain = true, .count = 1'000'000}, 60, 1);
  run.call(0, {.call = "MPI_Iprobe", .peer = 1}, 60, 0);
  run.message(1, 0, 62);
  EXPECT_EQ(said_of(run.finalize()),
            "rank 0 spent 100% of the run polling with MPI_Iprobe at solver.c:60, waiting for rank "
            "1; rank 1 computed 1.00 s longer before MPI_Send at solver.c:62\n"
            "rank 0 called MPI_Iprobe at solver.c:60 in vain 1.00 million times; polling keeps a "
            "core busy, which a blocking call would leave to others");
}

TEST(Findings, TakeTheMeanOverARanksThreads) {
  Simulation run(2);
  run.compute_on_all(1);
  run.compute(1, 1);
  run.message(1, 0, 10);
  JobProfile job = run.finalize();
  for (RankProfile& rank : job.ranks) {
    rank.threads = 4;
    for (Tally& tally : rank.tallies) {
      tally.seconds *= 4;
      tally.seconds_before *= 4;
    }
  }
  EXPECT_EQ(
      said_of(job),
      "rank 0 spent 50% of its threads' time in MPI_Recv at solver.c:11, waiting for rank 1; "
      "rank 1 computed 4.00 s longer before MPI_Send at solver.c:10 (summed over its threads)");
}

TEST(Findings, PointAtVeryManyTinyMessages) {
  Simulation run(2);
  run.call(0, {.call = "MPI_Send", .peer = 1, .count = 2'000'000, .bytes = 16'000'000}, 10, 1);
  run.call(1, {.call = "MPI_Recv", .peer = 0, .count = 2'000'000, .bytes = 16'000'000}, 11, 1);
  run.count_messages(0, 1, 2'000'000, 8);
  EXPECT_EQ(
      said_of(run.finalize()),
      balanced +
          "; the costliest call is MPI_Send at solver.c:10, with 50% of the run and 500 ns a "
          "call\nrank 0 sent 2.00 million messages of under 128 B, most with MPI_Send at "
          "solver.c:10; each has a fixed cost, so fewer and larger ones would take less time");
}

TEST(Findings, BlameARankThatNeverReachedTheCallInWhichTheOthersWereCutShort) {
  Simulation run(4);
  for (const int rank : {0, 1, 3}) {
    Tally barrier = Simulation::with(run.everyone, "MPI_Barrier");
    barrier.under_way = true;
    run.call(rank, barrier, 70, 10);
  }
  run.job.ranks[2].seconds = 10;
  EXPECT_EQ(said_of(run.job),
            "rank 2 was cut short outside MPI\n"
            "ranks 0-1,3 were cut short in MPI_Barrier at solver.c:70, after 100% of the run in "
            "that call\n"
            "ranks 0-1,3 spent 100% of the run in MPI_Barrier at solver.c:70, waiting for rank 2; "
            "rank 2 computed 10.0 s longer, and was cut short");
}

TEST(Findings, BlameNoOneForAWaitOnAMissingRank) {
  Simulation run(3);
  for (int step = 0; step < 4; ++step) {
    run.compute(2, 1);
    run.allreduce(88);
  }
  JobProfile job = run.finalize();
  job.ranks.pop_back();
  EXPECT_EQ(said_of(job),
            "rank 2 left no profile: MPI_Init did not finish, or a collector was lost or cut off");
}

TEST(Findings, AskForDebuggingInformationWhereSitesHaveNoLines) {
  Simulation run(2);
  run.compute(1, 1);
  run.allreduce(0x23);
  JobProfile job = run.finalize();
  for (RankProfile& rank : job.ranks) {
    for (CallSite& site : rank.sites) {
      site.file.clear();
      site.line = 0;
    }
  }
  EXPECT_EQ(said_of(job),
            "rank 0 spent 100% of the run in MPI_Allreduce at solve (solver+0x1023), waiting for "
            "rank 1; rank 1 computed 1.00 s longer before MPI_Allreduce at solve (solver+0x1023)\n"
            "call sites in solver have no lines: compile it with -g");
}

}  // namespace
}  // namespace weft::mpirun
