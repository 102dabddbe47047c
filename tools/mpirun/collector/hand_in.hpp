// The mpirun of a singleton keeps the boards of the jobs that the singleton spawns, while the
// singleton's collector writes the profile. So that mpirun hands in what it has, as a collector
// would.
#pragma once

#include "profile/profile.hpp"

namespace weft::mpirun {

/// For a job that is over. Returns whether the root has taken the profile.
bool hand_in(const JobProfile& job, const std::string& root_address);

}  // namespace weft::mpirun
