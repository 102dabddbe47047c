// What a section of a command line may change for the programs before it.
#pragma once

#include <string>
#include <vector>

#include "command/options.hpp"

namespace weft::mpirun {

/// Something that is chosen once for the whole job.
struct JobChoice {
  const char* option;
  std::string value;        ///< Empty until it is chosen.
  const char* advice = "";  ///< For a value that is not as it was typed, and so cannot be shown.
};
using JobChoices = std::vector<JobChoice>;

/// Returns what the programs so far have chosen.
JobChoices begin_section(Reading& in);

/// Throws a Failure if the section's options have changed one of those. A host file that differs
/// from the job's becomes the program's own.
void end_section(Reading& in, const JobChoices& earlier);

}  // namespace weft::mpirun
