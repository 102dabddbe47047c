// Snapshots of the jobs' boards, for the deadlock verdict and for reports.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "job.hpp"
#include "observe/snapshot.hpp"

namespace weft::mpirun {

class DeadlockWatch {
 public:
  /// Takes a snapshot, and compares it with an earlier one. Returns true once for each deadlock.
  bool finds_deadlock(std::list<Job>& jobs);

 private:
  std::vector<JobSnapshot> earlier_;
  bool reported_ = false;
};

/// Lines, each after a line end. Empty if no rank is between MPI_Init and MPI_Finalize.
std::string describe_waits(std::list<Job>& jobs);

}  // namespace weft::mpirun
