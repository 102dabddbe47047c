// The services by which components report things and read their parameters.
#pragma once

#include <weft/services/parameters.h>
#include <weft/services/report.h>

namespace weft {

extern const weft_parameter_services parameter_services;

extern const weft_report_services report_services;

}  // namespace weft
