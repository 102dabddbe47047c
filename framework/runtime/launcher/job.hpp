// This process's place in its job, and the launcher (a PMIx server) that told us, if there is one.
#pragma once

#include <weft/services/peers.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace weft {

struct Job : weft_job {
  std::uint64_t machine = 0;
  std::uint64_t view = 0;  ///< See `process_view`.
  std::string host_name;
  int ranks_on_machine = 1;  ///< Pretend nodes do not count here.
  int virtual_nodes = 1;     ///< Each machine deals its ranks onto so many.
  std::optional<int> universe_size;
  std::optional<int> application_number;
  bool has_launcher = false;
  /// No rank of such a job reads the record of one on another machine that it does not talk to.
  bool is_large = false;

  int rank() const { return static_cast<int>(self.rank); }
  bool spans_nodes() const { return ranks_on_node < ranks; }
};

/// Valid from `join_job` on.
const Job& job();

inline bool in_own_job(weft_process_name name) {
  return name.job == job().self.job;
}

/// Whether the job goes on when a process dies.
inline bool fault_tolerant() {
  return job().fault_tolerant != 0;
}

/// Connects to the launcher, or makes this process a job of one.
void join_job();
void leave_job();

/// The node of a rank that the launcher put on this machine, known without its record.
std::optional<std::uint64_t> node_if_on_machine(int rank);

/// Publishes our record, and returns once every rank has published its own. The records of a later
/// exchange replace these.
void share_record(std::span<const std::byte> own);
std::vector<std::byte> fetch_record(int rank);
/// Every rank calls this, once, and gets what rank 0 passed.
bool verdict_of_rank_0(bool own);

}  // namespace weft
