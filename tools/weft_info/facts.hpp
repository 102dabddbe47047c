// Gathers what weft_info was asked for into one document, from which every format is printed.
#pragma once

#include <nlohmann/json.hpp>

#include "mca/components/registry.hpp"

namespace weft {

using Json = nlohmann::ordered_json;

/// The operands of --param. Either may be "all".
struct Scope {
  std::string framework;
  std::string component;
};

Json version_facts();
Json build_facts();
Json unsupported_facts();
/// Throws for a name that is neither a path's nor "all".
Json path_facts(const Names& names);

/// Replaces an alias by the component's name. Throws if nothing lies in the scope.
Scope checked_scope(Registry& registry, Scope scope);
Json component_facts(Registry& registry, const std::vector<Scope>& scopes);
/// Other libraries' settings that place ranks, with the options that they stand for.
Json placement_facts(const Registry& registry);
Json parameter_facts(Registry& registry, const std::vector<Scope>& scopes, int level);

}  // namespace weft
