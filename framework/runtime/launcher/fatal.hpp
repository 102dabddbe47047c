// The end of a job that cannot go on.
#pragma once

#include <weft/services/peers.h>
#include <weft/services/report.h>

#include <span>
#include <string_view>

namespace weft {

/// Ends the whole job with one message, however many ranks call it at once.
[[noreturn]] void fatal(int status, std::string_view text);

/// The same for some processes of a job that outlives deaths, of which this is one.
[[noreturn]] void fatal_for(std::span<const weft_process_name> processes, int status,
                            std::string_view text);

/// While this is set, `fatal` spares the other jobs: a spawned job that fails to start is only an
/// error for its parents.
inline constinit bool fails_alone = false;

/// Those of a rank.
extern const weft_report_services report_services;

}  // namespace weft
