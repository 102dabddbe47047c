// What a framework's include or exclude list says about each of its components.
#pragma once

#include "mca/components/registry.hpp"

namespace weft {

struct Verdict {
  /// A name that is borrowed from another library is excluded to dodge that library's faults. Its
  /// component is then a last resort, because only a real call shows whether the others can serve.
  enum class Standing { allowed, last_resort, refused, broken };

  Component* component;
  Standing standing = Standing::allowed;  ///< With the first two, the component is loaded.
  std::string reason;                     ///< Empty if it is allowed.
};

/// Loads the components that the list allows, and others only to look up an alias. Throws if the
/// list is malformed, or includes a component that is unknown or cannot be loaded.
/// A list from another library's variable never throws, and what it leaves out is a last resort. So
/// is what a list leaves out that names one of Open MPI's components which Weft lacks.
std::vector<Verdict> apply_component_list(Registry& registry, std::string_view framework);

/// A warning about what the list names and Weft goes on without, or nothing. Throws as above.
std::string remark_on_component_list(Registry& registry, std::string_view framework);

/// How the environment variables of the allowed components start. It loads them all.
Names variable_prefixes(Registry& registry);

}  // namespace weft
