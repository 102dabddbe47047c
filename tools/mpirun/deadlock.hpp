// Deciding that the jobs can never go on, and drawing what each rank waits for.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "job.hpp"

namespace weft::mpirun {

class DeadlockWatch {
 public:
  /// Takes a snapshot. Returns true, once for each deadlock, if it shows the same standstill as an
  /// earlier one, in which every rank has looked for work since and no frame is on its way.
  bool finds_deadlock(std::list<Job>& jobs);

 private:
  std::vector<Standstill> earlier_;
  bool reported_ = false;
};

/// Lines, each after a line end. Empty if no rank is between MPI_Init and MPI_Finalize.
std::string describe_waits(std::list<Job>& jobs);

}  // namespace weft::mpirun
