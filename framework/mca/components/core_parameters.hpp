// The parameters that belong to no component.
#pragma once

#include "mca/parameters/parameter.hpp"

namespace weft {

std::vector<Parameter> core_parameters();

}  // namespace weft
