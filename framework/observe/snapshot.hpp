// A snapshot: what every rank of some jobs was doing at about one moment. Verdicts and reports are
// functions of snapshots alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "observe/records.hpp"

namespace weft {

struct RankSnapshot {
  enum class Stage : std::uint8_t {
    outside_mpi,  ///< It has yet to start MPI, or has aborted.
    in_mpi,
    finalized
  };

  Stage stage = Stage::outside_mpi;
  bool running = false;
  std::optional<Standstill> standstill{};
};

struct JobSnapshot {
  /// As in a `weft_process_name`.
  std::uint64_t id = 0;
  /// What follows a rank's number in a report: nothing, or " of spawned job 2".
  std::string label{};
  std::vector<RankSnapshot> ranks{};
};

using Jobs = std::span<const JobSnapshot>;

/// Null if it is none of these.
inline const JobSnapshot* find_job(Jobs jobs, std::uint64_t id) {
  const auto found = std::ranges::find(jobs, id, &JobSnapshot::id);
  return found != jobs.end() ? &*found : nullptr;
}

}  // namespace weft
