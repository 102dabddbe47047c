// Checking settings, so that each mistake is told once and before it matters.
#pragma once

#include "mca/components/registry.hpp"

namespace weft {

/// What is wrong with the assignments that are not yet checked.
Findings audit(Registry& registry);

/// A line for each parameter that was set: its value, its source, and what it outranks.
Names explain_settings(Registry& registry);

}  // namespace weft
