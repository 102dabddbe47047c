// The progress services that components are handed.
#pragma once

#include <weft/services/progress.h>

namespace weft {

extern const weft_progress_services progress_services;

}  // namespace weft
