// The end of a profiled job: the screen, and the files that were asked for.
#pragma once

#include <span>
#include <string>

#include "profile/profile.hpp"

namespace weft::mpirun {

struct ProfileOutput {
  /// Of the JSON file and the page. Either may be empty.
  std::string prefix;
  std::string trace_file;
};

/// From the parameters.
ProfileOutput wanted_profile_output();

/// Throws a Failure if a file could not be written, so that a job is not run in vain. It leaves no
/// trace, and changes no file.
void check_writable(const ProfileOutput& output);

struct Publication {
  /// For standard error, without a last line end. It names the files, or says why one is missing.
  std::string screen;
  bool files_are_whole = true;
};

/// The first job is the one that was launched, and the rest are those that it spawned.
Publication publish_profile(std::span<const JobProfile> jobs, const ProfileOutput& output);

}  // namespace weft::mpirun
