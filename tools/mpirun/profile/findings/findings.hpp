// What a profile has to tell: the few facts that explain where a job's time went.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/findings/summary.hpp"

namespace weft::mpirun {

struct Finding {
  /// As docs/profiling.md lists them.
  std::string_view kind;
  /// Those of which it speaks, in order.
  std::vector<int> ranks;
  /// An index into `JobSummary::origins`.
  std::optional<int> origin;
  /// The part of those ranks' runs that it cost.
  double share = 0;

  /// The ranks that they waited for, in order. The latest took `late_seconds` longer than they did,
  /// mostly before or in `late_origin`.
  std::vector<int> late_ranks;
  std::optional<int> late_origin;
  double late_seconds = 0;

  /// Both are printable. The second gives the cause or the cure, and may be empty.
  std::string text;
  std::string detail;

  /// In ranks' runs.
  double cost() const { return share * ranks.size(); }
};

/// A job with everything that the reports say of it.
struct JudgedJob {
  explicit JudgedJob(const JobProfile& profile);

  JobSummary summary;
  /// The weightiest first. It has one at least: the kind "balanced" says that no rank is late.
  std::vector<Finding> findings;
};

/// "ranks 0-6 spent 41% of the run", from the finding's ranks and share.
std::string spending_in_words(const JobSummary& job, const Finding& finding);

}  // namespace weft::mpirun
