// The deadlock verdict and the search for a cycle, on snapshots that are built here.
#include "observe/verdict.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <numeric>

#include "observe/report/blame.hpp"
#include "scenes.hpp"

namespace weft::test {
namespace {

using Snapshots = std::vector<JobSnapshot>;

Snapshots after_beats(Snapshots jobs, int beats = 2) {
  for (JobSnapshot& job : jobs) {
    for (RankSnapshot& rank : job.ranks) {
      if (rank.standstill) {
        rank.standstill->heartbeat += beats;
      }
    }
  }
  return jobs;
}

Verdict if_it_lasts(const Snapshots& jobs) {
  return judge(jobs, after_beats(jobs));
}

std::vector<int> find_cycle(const JobSnapshot& job) {
  std::vector<int> ranks;
  for (const Cycle& cycle : find_cycles({&job, 1})) {
    for (const RankOfJob& each : cycle) {
      ranks.push_back(each.rank);
    }
  }
  return ranks;
}

TEST(Verdicts, NeedTwoBeatsOfEveryRank) {
  const Snapshots earlier{ring_of(dozen)};
  EXPECT_EQ(judge({}, earlier), Verdict::moving);
  EXPECT_EQ(judge(earlier, after_beats(earlier, 1)), Verdict::undecided);
  EXPECT_EQ(if_it_lasts(earlier), Verdict::deadlock);
  for (int stopped = 0; stopped < dozen; ++stopped) {
    Snapshots later = after_beats(earlier, 50);
    later[0].ranks[stopped].standstill->heartbeat = 1;
    EXPECT_EQ(judge(earlier, later), Verdict::undecided) << stopped;
  }
}

TEST(Verdicts, AreKeptOffByAnyOneRankThatMayGoOn) {
  const std::vector<std::function<void(RankSnapshot&)>> doubts{
      [](RankSnapshot& rank) { rank = computing(); },
      [](RankSnapshot& rank) {
        rank = {RankSnapshot::Stage::outside_mpi, true};
      },
      [](RankSnapshot& rank) {
        rank = {RankSnapshot::Stage::finalized, true};
      },
      [](RankSnapshot& rank) { rank.running = false; },
      [](RankSnapshot& rank) { rank.standstill->open_ended = true; },
      [](RankSnapshot& rank) { rank.standstill->frames_sent = 1; },
      [](RankSnapshot& rank) { rank.standstill->other_jobs.add(99); }};
  for (std::size_t doubt = 0; doubt < doubts.size(); ++doubt) {
    for (int rank = 0; rank < dozen; ++rank) {
      Snapshots jobs{ring_of(dozen)};
      doubts[doubt](jobs[0].ranks[rank]);
      EXPECT_EQ(if_it_lasts(jobs), Verdict::moving) << "doubt " << doubt << " on rank " << rank;
    }
  }
}

TEST(Verdicts, NeedTheSameStandstillInBothSnapshots) {
  const Snapshots earlier{ring_of(dozen)};
  Snapshots renewed = after_beats(earlier);
  ++renewed[0].ranks[9].standstill->number;
  EXPECT_EQ(judge(earlier, renewed), Verdict::moving);

  Snapshots answered = after_beats(earlier);
  ++answered[0].ranks[3].standstill->frames_sent;
  ++answered[0].ranks[10].standstill->frames_received;
  EXPECT_EQ(judge(earlier, answered), Verdict::moving);
  EXPECT_EQ(if_it_lasts(answered), Verdict::deadlock);
}

TEST(Verdicts, LeaveOutRanksAndJobsThatHaveEnded) {
  Snapshots jobs{ring_of(dozen), {.id = 2, .ranks = {exited(), {}}}};
  jobs[0].ranks[4] = exited();
  EXPECT_EQ(if_it_lasts(jobs), Verdict::deadlock);
  EXPECT_EQ(if_it_lasts({jobs[1]}), Verdict::moving);
  jobs[0].ranks[0].standstill->other_jobs.add(2);
  EXPECT_EQ(if_it_lasts(jobs), Verdict::moving);
}

TEST(Verdicts, WaitUntilEverySurvivorHasHeardOfEveryDeath) {
  Snapshots jobs{ring_of(dozen)};
  jobs[0].ranks[0] = {RankSnapshot::Stage::dead, false};
  jobs[0].deaths_told = 1;
  for (int rank = 1; rank < dozen; ++rank) {
    EXPECT_EQ(if_it_lasts(jobs), Verdict::moving) << "rank " << rank << " has yet to hear";
    jobs[0].ranks[rank].standstill->deaths_heard = 1;
  }
  EXPECT_EQ(if_it_lasts(jobs), Verdict::deadlock);
}

TEST(Verdicts, AllowForWordOfAnEndInAnotherJob) {
  Snapshots jobs{ring_of(dozen, 1), ring_of(3, 2)};
  jobs[0].ranks[5].standstill->awaits_end_in_other_job = true;
  EXPECT_EQ(if_it_lasts(jobs), Verdict::deadlock);
  jobs[1].ranks[2] = exited();
  EXPECT_EQ(if_it_lasts(jobs), Verdict::moving);
}

TEST(Verdicts, CountFramesOverConnectedJobs) {
  Snapshots jobs{ring_of(dozen, 1), ring_of(2, 2)};
  Standstill& parent = *jobs[0].ranks[0].standstill;
  parent.other_jobs.add(2);
  parent.frames_sent = 5;
  jobs[1].ranks[1].standstill->frames_received = 4;
  EXPECT_EQ(if_it_lasts(jobs), Verdict::moving);
  jobs[1].ranks[1].standstill->frames_received = 5;
  EXPECT_EQ(if_it_lasts(jobs), Verdict::deadlock);
  while (parent.other_jobs.left_out() == 0) {
    parent.other_jobs.add(2);
  }
  EXPECT_EQ(if_it_lasts(jobs), Verdict::moving);
}

TEST(Cycles, GoRoundADozenReceives) {
  std::vector<int> all(dozen);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(find_cycle(ring_of(dozen)), all);
}

TEST(Cycles, LeaveOutTheRanksThatLeadToThem) {
  JobSnapshot job = ring_of(dozen);
  job.ranks[11] = waiting({receiving(9)});
  EXPECT_EQ(find_cycle(job), (std::vector{9, 10, 11}));
}

TEST(Cycles, AreBrokenByAWaitForNoOneRankOfTheJob) {
  ThreadRecord other_job = receiving(6);
  first_of(other_job).peer.other_job = 2;
  for (const RankSnapshot& breaker :
       {computing(), exited(), waiting({receiving(ProcessRecord::anybody)}), waiting({other_job}),
        waiting({receiving(1000)})}) {
    JobSnapshot job = ring_of(dozen);
    job.ranks[5] = breaker;
    EXPECT_EQ(find_cycle(job), std::vector<int>());
  }
}

TEST(Cycles, LeadFromACallOfTheWholeJobToTheFirstRankThatIsElsewhere) {
  ObjectRecord copy = world;
  copy.id = 800;
  for (const ThreadRecord& stray :
       {finalizing(), in_collective("MPI_Bcast"), in_collective("MPI_Barrier", copy)}) {
    JobSnapshot job = all_in(in_collective("MPI_Barrier"));
    EXPECT_EQ(find_cycle(job), std::vector<int>());
    job.ranks[7] = job.ranks[10] = waiting({stray});
    EXPECT_EQ(find_cycle(job), (std::vector{0, 7}));
  }
}

TEST(Cycles, FollowThePeerThatACollectiveNames) {
  ThreadRecord barrier = in_collective("MPI_Barrier");
  first_of(barrier).peer = {10};
  JobSnapshot job = all_in(barrier);
  job.ranks[7] = job.ranks[10] = waiting({receiving(3)});
  EXPECT_EQ(find_cycle(job), (std::vector{10, 3}));
}

TEST(Cycles, PassThroughAWaitForAnyRequestOnlyIfAllHaveOnePeer) {
  JobSnapshot job = ring_of(2);
  ThreadRecord any = in_wait("MPI_Waitany", {receive(1, 3), receive(1, 4)});
  any.any_suffices = true;
  job.ranks[0] = waiting({any});
  EXPECT_EQ(find_cycle(job), (std::vector{0, 1}));
  any.awaited = folded({receive(1), receive(ProcessRecord::anybody)});
  job.ranks[0] = waiting({any});
  EXPECT_EQ(find_cycle(job), std::vector<int>());
}

TEST(Cycles, PassThroughAnyRequestOfAWaitForAll) {
  JobSnapshot job = ring_of(4);
  job.ranks[0] = waiting({in_wait("MPI_Waitall", {receive(1), receive(2)})});
  job.ranks[1] = waiting({receiving(ProcessRecord::anybody)});
  EXPECT_EQ(find_cycle(job), (std::vector{0, 2, 3}));
}

TEST(Cycles, PassThroughTheHolderOfALock) {
  JobSnapshot job = ring_of(4);
  job.ranks[1] = waiting({in_wait("MPI_Win_lock", {lock_of(2, false)})});
  EXPECT_EQ(find_cycle(job), std::vector<int>());
  job.ranks[3].statement->locks = folded({lock_of(2, false), lock_of(1, true)});
  EXPECT_EQ(find_cycle(job), std::vector<int>());
  job.ranks[3].statement->locks = folded({lock_of(2, true)});
  EXPECT_EQ(find_cycle(job), (std::vector{0, 1, 3}));
}

TEST(Cycles, LeaveOutPollsAndYoungWaits) {
  JobSnapshot young = ring_of(3);
  young.ranks[1].standstill.reset();
  EXPECT_EQ(find_cycle(young), std::vector<int>());
  JobSnapshot polling = ring_of(3);
  polling.ranks[1].statement->threads[0].activity = ThreadRecord::Activity::polls;
  EXPECT_EQ(find_cycle(polling), std::vector<int>());
}

TEST(Cycles, DoNotBlameTheReceiverOfPartitionsThatAreNotReady) {
  JobSnapshot job = ring_of(2);
  WaitRecord send{{world, {1}, 3}, WaitRecord::Kind::send};
  send.partitioned = true;
  job.ranks[0] = waiting({in_wait("MPI_Wait", {send})});
  EXPECT_EQ(find_cycle(job), (std::vector{0, 1}));
  send.unready_partitions = 3;
  job.ranks[0] = waiting({in_wait("MPI_Wait", {send})});
  EXPECT_EQ(find_cycle(job), std::vector<int>());
}

TEST(Cycles, LeadFromANonblockingCollectiveOnlyToARankThatIsFinalizing) {
  ThreadRecord started = in_collective("MPI_Wait");
  first_of(started).nonblocking = true;
  JobSnapshot job = all_in(started);
  started.call = {"MPI_Waitall"};
  job.ranks[1] = waiting({started});
  job.ranks[2] = waiting({receiving(0)});
  EXPECT_EQ(find_cycle(job), std::vector<int>());
  job.ranks[9] = waiting({finalizing()});
  EXPECT_EQ(find_cycle(job), (std::vector{0, 9}));
}

TEST(Cycles, DoNotDependOnWords) {
  JobSnapshot job = all_in(in_collective("MPI_Barrier"));
  ThreadRecord reworded = in_collective("MPI_Barrier");
  first_of(reworded).what = {"slower ranks"};
  first_of(reworded).object.name = {"everybody"};
  job.ranks[2] = waiting({reworded});
  job.ranks[7] = waiting({receiving(0)});
  EXPECT_EQ(find_cycle(job), (std::vector{0, 7}));

  ThreadRecord lookalike = finalizing();
  first_of(lookalike).needs_whole_job = false;
  job.ranks[7] = waiting({lookalike});
  EXPECT_EQ(find_cycle(job), std::vector<int>());
}

}  // namespace
}  // namespace weft::test
