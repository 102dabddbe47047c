// The data services: datatypes and reductions, as components see them.
#pragma once

#include <weft/services/data.h>

namespace weft {

extern const weft_data_services data_services;

}  // namespace weft
