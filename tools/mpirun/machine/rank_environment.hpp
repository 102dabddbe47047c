// What a rank's environment holds for programs and scripts of other MPI families.
#pragma once

#include <string>

#include "machine/process.hpp"

namespace weft::mpirun {

struct RankPlace {
  int rank = 0;
  int size = 1;
  int local_rank = 0;
  int local_size = 1;
  int universe_size = 1;
};

/// Adds to the whole environment of a rank its place, in every family's words, and the library of
/// framework/bindings/redirect, ahead of the user's own auditors. `abi` is as given to --abi.
void set_for_other_families(Environment& environment, const RankPlace& place,
                            const std::string& abi);

/// If we were started by a rank of another job, neither we nor our ranks belong to that job.
void leave_outer_job();

}  // namespace weft::mpirun
