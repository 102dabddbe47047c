// Which process is the rank, of all those that have inherited its environment.
#pragma once

namespace weft::launcher {

/// Takes the place in the job that the environment names, until this process ends. False if
/// another process has it, such as a rank that has run this program.
bool claim_place();

}  // namespace weft::launcher
