// Which process is the rank, of all those that have inherited its environment.
#pragma once

#include <string_view>

namespace weft::launcher {

/// False if a process of this job on this machine has made the same claim, and is still alive.
bool claim_on_machine(std::string_view subject);

/// Takes the place in the job that the environment names, until this process ends. False if
/// another process has it, such as a rank that has run this program.
bool claim_place();

}  // namespace weft::launcher
