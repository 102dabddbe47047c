// The end of a job that cannot go on.
#pragma once

#include <weft/services/report.h>

#include <string_view>

namespace weft {

/// Ends the whole job with one message, however many ranks call it at once.
[[noreturn]] void fatal(int status, std::string_view text);

/// Those of a rank.
extern const weft_report_services report_services;

}  // namespace weft
