// Describes the installation, its components and their parameters.
#include "facts.hpp"

#include <mpi.h>

#include <set>
#include <weft/error.hpp>

#include "mca/components/descriptor.hpp"
#include "mca/components/foreign_advice.hpp"
#include "mca/components/selection.hpp"
#include "support/prefix.hpp"
#include "unsupported_functions.hpp"

namespace weft {
namespace {

bool covers(const std::string& asked, const std::string& name) {
  return asked == "all" || asked == name;
}

bool in_scope(const std::vector<Scope>& scopes, const std::string& framework,
              const std::string& component) {
  return std::any_of(scopes.begin(), scopes.end(), [&](const Scope& scope) {
    return covers(scope.framework, framework) && covers(scope.component, component);
  });
}

Json typed_value(const Parameter& parameter, const ParameterValue& value) {
  switch (parameter.type) {
    case WEFT_PARAMETER_BOOLEAN:
      return value.number != 0;
    case WEFT_PARAMETER_INTEGER:
      return value.number;
    default:
      return value.text;
  }
}

Json describe_parameter(const Parameter& parameter) {
  static constexpr std::array type_names{"bool", "int", "string", "choice"};
  const Assignment* winner = parameter.winner();
  const bool fixed = winner != nullptr && winner->source == Source::override_file;
  Json facts{{"name", parameter.name},
             {"framework", parameter.framework},
             {"component", parameter.component},
             {"value", parameter.problem.empty() ? typed_value(parameter, parameter.value)
                                                 : Json(winner->value)},
             {"source", parameter.origin()},
             {"status", fixed ? "read-only" : "writeable"},
             {"level", parameter.level},
             {"help", parameter.help},
             {"type", type_names.at(parameter.type)},
             {"default", typed_value(parameter, parameter.default_value)},
             {"synonyms", parameter.synonyms}};
  if (parameter.type == WEFT_PARAMETER_INTEGER) {
    facts["minimum"] = parameter.minimum;
    facts["maximum"] = parameter.maximum;
  } else if (parameter.type == WEFT_PARAMETER_CHOICE) {
    facts["choices"] = parameter.choices;
  }
  if (!parameter.problem.empty()) {
    facts["error"] = parameter.problem;
  }
  return facts;
}

/// What the framework's list makes of a loaded component. Empty if it is simply allowed.
std::string describe_selection(Registry& registry, const Component& component) {
  try {
    for (const Verdict& verdict : apply_component_list(registry, component.framework)) {
      if (verdict.component == &component) {
        const bool kept = verdict.standing == Verdict::Standing::last_resort;
        return (kept ? "a last resort: " : "") + verdict.reason;
      }
    }
  } catch (const Error&) {
    // The audit reports a list that is wrong.
  }
  return {};
}

Json describe_component(Registry& registry, Component& component) {
  Json facts{{"framework", component.framework},
             {"name", component.name},
             {"loaded", registry.load(component)}};
  if (component.loaded != nullptr) {
    const weft_component& descriptor = component.descriptor;
    facts["summary"] = descriptor.summary == nullptr ? "" : descriptor.summary;
    facts["file"] = component.loaded->path;
    facts["version"] = {{"mca", version_text(descriptor.base_version)},
                        {"api", version_text(descriptor.framework_version)},
                        {"component", version_text(descriptor.version)}};
    facts["priority"] =
        registry.find(fmt::format("{}_{}_priority", component.framework, component.name))
            ->value.number;
    facts["aliases"] = component.aliases;
    if (const std::string selection = describe_selection(registry, component); !selection.empty()) {
      facts["selection"] = selection;
    }
  }
  facts["shadowed"] = Json::array();
  facts["failures"] = Json::array();
  for (const ComponentFile& copy : component.copies) {
    if (!copy.problem.empty()) {
      facts["failures"].push_back({{"file", copy.path}, {"reason", copy.problem}});
    } else if (&copy != component.loaded) {
      facts["shadowed"].push_back(copy.path);
    }
  }
  return facts;
}

[[noreturn]] void fail_unknown(std::string_view what, const std::string& name,
                               const std::set<std::string>& known) {
  fail(WEFT_ERR_ARG, "unknown {} {}; choose from all, {}", what, in_quotes(name),
       joined({known.begin(), known.end()}));
}

}  // namespace

Json version_facts() {
  return {{"weft", WEFT_VERSION},
          {"mpi-api", fmt::format("{}.{}", MPI_VERSION, MPI_SUBVERSION)},
          {"mpi-abi", fmt::format("{}.{}", MPI_ABI_VERSION, MPI_ABI_SUBVERSION)},
          {"mca-base", version_text(WEFT_BASE_VERSION)}};
}

Json build_facts() {
  return {{"system", WEFT_SYSTEM},
          {"build_type", WEFT_BUILD_TYPE},
          {"sanitizers", std::string_view(WEFT_SANITIZE).empty() ? "none" : WEFT_SANITIZE},
          {"compiler", WEFT_COMPILER_VERSION},
          {"c_compiler", WEFT_C_COMPILER},
          {"cxx_compiler", WEFT_CXX_COMPILER},
          {"pmix", WEFT_PMIX_VERSION},
          {"hwloc", WEFT_HWLOC_VERSION}};
}

Json unsupported_facts() {
  return Names(unsupported_functions.begin(), unsupported_functions.end());
}

Json path_facts(const Names& names) {
  static constexpr std::array<std::array<const char*, 2>, 6> folders{{{"prefix", ""},
                                                                      {"bindir", "/bin"},
                                                                      {"libdir", "/lib"},
                                                                      {"incdir", "/include"},
                                                                      {"pkglibdir", "/lib/weft"},
                                                                      {"sysconfdir", "/etc"}}};
  Json facts = Json::object();
  for (const std::string& asked : names) {
    std::set<std::string> known;
    for (const auto& [name, folder] : folders) {
      known.insert(name);
      if (covers(asked, name)) {
        facts[name] = installation_prefix() + folder;
      }
    }
    if (asked != "all" && !known.contains(asked)) {
      fail_unknown("path", asked, known);
    }
  }
  return facts;
}

Scope checked_scope(Registry& registry, Scope scope) {
  std::set<std::string> frameworks;
  std::set<std::string> components{"base"};
  for (const Parameter& parameter : registry.all_parameters()) {
    frameworks.insert(parameter.framework);
  }
  for (const Component& component : registry.components()) {
    frameworks.insert(component.framework);
    if (covers(scope.framework, component.framework)) {
      components.insert(component.name);
      if (scope.framework != "all" && has_name(component.aliases, scope.component)) {
        scope.component = component.name;
      }
    }
  }
  if (scope.framework != "all" && !frameworks.contains(scope.framework)) {
    fail_unknown("framework", scope.framework, frameworks);
  }
  if (scope.component != "all" && !components.contains(scope.component)) {
    fail_unknown("component", scope.component, components);
  }
  return scope;
}

Json component_facts(Registry& registry, const std::vector<Scope>& scopes) {
  Json facts = Json::array();
  for (Component& component : registry.components()) {
    if (in_scope(scopes, component.framework, component.name)) {
      facts.push_back(describe_component(registry, component));
    }
  }
  return facts;
}

Json placement_facts(const Registry& registry) {
  Json facts = Json::array();
  for (const KnownSetting& setting : placement_settings(registry.sources())) {
    facts.push_back({{"name", setting.assignment.name},
                     {"value", setting.assignment.value},
                     {"source", setting.assignment.place()},
                     {"options", joined(setting.words(), " ")},
                     {"applied", setting.row->use == ForeignSetting::Use::option}});
  }
  return facts;
}

Json parameter_facts(Registry& registry, const std::vector<Scope>& scopes, int level) {
  std::map<Names, const Parameter*> in_order;
  for (const Parameter& each : registry.all_parameters()) {
    if (each.level <= level && in_scope(scopes, each.framework, each.component)) {
      in_order[{each.framework, each.component == "base" ? "" : each.component, each.name}] = &each;
    }
  }
  Json facts = Json::array();
  for (const auto& [place, parameter] : in_order) {
    facts.push_back(describe_parameter(*parameter));
  }
  return facts;
}

}  // namespace weft
