// A snapshot: what every rank of some jobs was doing at about one moment. Verdicts and reports are
// functions of snapshots alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "observe/statement.hpp"

namespace weft {

/// It has lists, so `encode` is its way to another process.
struct RankSnapshot {
  enum class Stage : std::uint8_t {
    outside_mpi,  ///< It has yet to start MPI, or has aborted.
    in_mpi,
    finalized,
    dead  ///< Its job goes on without it.
  };

  /// What came of asking it for a statement.
  enum class Answer : std::uint8_t {
    not_asked,
    given,
    stopped,
    ended,
    unready,  ///< It is starting or ending MPI.
    none
  };

  Stage stage = Stage::outside_mpi;
  bool running = false;
  /// With the two above, it is all that a verdict needs. The rest is for reports: see `inquire`.
  std::optional<Standstill> standstill{};
  Answer answer = Answer::not_asked;
  /// Unless the answer was `given`, it is the one that the rank had posted unasked.
  std::optional<Statement> statement{};
};

struct JobSnapshot {
  /// As in a `weft_process_name`.
  std::uint64_t id = 0;
  /// What follows a rank's number in a report: nothing, or " of spawned job 2".
  std::string label{};
  std::vector<RankSnapshot> ranks{};
  /// How many deaths, in all jobs, its ranks have been sent word of.
  std::uint64_t deaths_told = 0;
};

using Jobs = std::span<const JobSnapshot>;

struct RankOfJob {
  const JobSnapshot* job;
  int rank;

  const RankSnapshot& snapshot() const { return job->ranks[rank]; }
  bool operator==(const RankOfJob&) const = default;
};

/// Null if it is none of these.
inline const JobSnapshot* find_job(Jobs jobs, std::uint64_t id) {
  const auto found = std::ranges::find(jobs, id, &JobSnapshot::id);
  return found != jobs.end() ? &*found : nullptr;
}

}  // namespace weft
