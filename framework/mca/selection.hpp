// What a framework's include or exclude list says about each of its components.
#pragma once

#include "mca/registry.hpp"

namespace weft {

struct Verdict {
  Component* component;
  std::string refusal;  ///< Empty if the component is allowed and loaded.
};

/// Loads the components that the list allows, and others only to look up an alias. Throws if the
/// list is malformed, or includes a component that is unknown or cannot be loaded.
std::vector<Verdict> apply_component_list(Registry& registry, std::string_view framework);

}  // namespace weft
