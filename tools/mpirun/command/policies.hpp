// The values of --map-by, --rank-by and --bind-to.
#pragma once

#include <string>

#include "command/command.hpp"

namespace weft::mpirun {

/// "LEVEL", "ppr:N:LEVEL", "seq", "rankfile" or "pe-list=LIST", then qualifiers such as ":PE=2".
/// Qualifiers alone leave the rest as it was.
void apply_mapping(Command& command, const std::string& policy);

/// As "--map-by rankfile:file=PATH". The file is read when the hosts are settled.
void apply_rank_file(Command& command, const std::string& path);

/// "slot", "fill", "span" or "LEVEL[:span]".
void apply_ranking(Command& command, const std::string& policy);

/// "none", "LEVEL", "cpu-list", "rr" or "user:LIST", then qualifiers such as ":overload-allowed".
void apply_binding(Command& command, const std::string& policy);

const char* name_of(Level level);

}  // namespace weft::mpirun
