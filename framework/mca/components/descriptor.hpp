// Checking what a component says about itself.
#pragma once

#include <climits>

#include "mca/components/framework_kind.hpp"
#include "mca/parameters/parameter.hpp"

namespace weft {

/// Components' own tags fill the negative numbers, but for the range that holds the wildcards.
inline constexpr int tag_ranges = INT_MAX / WEFT_OWN_TAGS;

/// A copy in which what an older, shorter descriptor lacks is zero. Throws if it is not that of a
/// component of this kind and name that this Weft can use.
weft_component checked_descriptor(const weft_component* given, const FrameworkKind& kind,
                                  std::string_view name);

/// The component's own, and those that the core declares for it. Throws if one is faulty.
std::vector<Parameter> declared_parameters(const weft_component& descriptor);

std::string version_text(weft_version version);

}  // namespace weft
