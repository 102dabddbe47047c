// The values of --map-by and --bind-to.
#pragma once

#include <string>

#include "command/command.hpp"

namespace weft::mpirun {

/// "LEVEL" or "ppr:N:LEVEL", then qualifiers such as ":PE=2".
void apply_mapping(Command& command, const std::string& policy);

/// "none" or "LEVEL", then qualifiers such as ":overload-allowed".
void apply_binding(Command& command, const std::string& policy);

const char* name_of(Level level);

}  // namespace weft::mpirun
