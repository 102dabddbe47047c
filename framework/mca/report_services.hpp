// The services by which components report things.
#pragma once

#include <weft/services/report.h>

#include "mca/answers.hpp"
#include "mca/report.hpp"

namespace weft {

/// A rank and a tool have different ways to end.
constexpr weft_report_services report_services_with(void (*fatal_entry)(weft_status, const char*)) {
  return {.size = sizeof(weft_report_services),
          .fail = record_reason,
          .reason = last_reason,
          .warn = [](const char* text) { or_fatal([&] { warn(text); }); },
          .trace = [](const char* framework, int level,
                      const char* text) { or_fatal([&] { trace(framework, level, text); }); },
          .explain = [](const char* text) { or_fatal([&] { explain(text); }); },
          .fatal = fatal_entry};
}

}  // namespace weft
