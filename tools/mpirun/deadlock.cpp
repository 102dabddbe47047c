// Taking snapshots. What they mean is for framework/observe to say.
#include "deadlock.hpp"

#include <utility>
#include <weft/naming.hpp>

#include "observe/verdict.hpp"
#include "observe/words.hpp"

namespace weft::mpirun {
namespace {

RankSnapshot::Stage stage_in_snapshot(Rank::Stage stage) {
  switch (stage) {
    case Rank::Stage::in_mpi:
      return RankSnapshot::Stage::in_mpi;
    case Rank::Stage::finalized:
      return RankSnapshot::Stage::finalized;
    default:
      return RankSnapshot::Stage::outside_mpi;
  }
}

/// A job with no rank left has no part in a verdict or a report.
std::vector<JobSnapshot> take_snapshot(std::list<Job>& jobs) {
  std::vector<JobSnapshot> snapshot;
  for (Job& job : jobs) {
    if (!job.is_running()) {
      continue;
    }
    snapshot.push_back({stable_hash(job.name_space()), job.label()});
    snapshot.back().ranks.reserve(job.size());
    for (int index = 0; index < job.size(); ++index) {
      const Rank& rank = job.rank(index);
      snapshot.back().ranks.push_back(
          {stage_in_snapshot(rank.stage), rank.running, job.board().standstill(index)});
    }
  }
  return snapshot;
}

}  // namespace

bool DeadlockWatch::finds_deadlock(std::list<Job>& jobs) {
  std::vector<JobSnapshot> now = take_snapshot(jobs);
  const Verdict verdict = judge(earlier_, now);
  if (verdict == Verdict::moving) {
    earlier_ = std::move(now);
    reported_ = false;
  }
  return verdict == Verdict::deadlock && !std::exchange(reported_, true);
}

std::string describe_waits(std::list<Job>& jobs) {
  std::string text;
  for (const std::string& line : report_on(take_snapshot(jobs))) {
    text += "\n  " + line;
  }
  return text;
}

}  // namespace weft::mpirun
