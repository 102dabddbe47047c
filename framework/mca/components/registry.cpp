// Matches assignments with the parameters that the core and the components declare.
#include "mca/components/registry.hpp"

#include <algorithm>
#include <weft/error.hpp>

#include "support/prefix.hpp"

namespace weft {
namespace {

/// Makes btl_vader_eager_limit mean btl_shm_eager_limit. Choices are left out: another library's
/// words for them would be errors here, where an unknown name is only a warning.
void add_alias_synonyms(const Component& component, Parameter& parameter) {
  const std::string own_part =
      parameter.name.substr(component.framework.size() + 1 + component.name.size());
  for (const std::string& alias : component.aliases) {
    std::string synonym = fmt::format("{}_{}{}", component.framework, alias, own_part);
    if (parameter.type != WEFT_PARAMETER_CHOICE && !parameter.answers_to(synonym)) {
      parameter.synonyms.push_back(std::move(synonym));
    }
  }
}

}  // namespace

Registry::Registry(const std::string& prefix, Sources sources) : sources_(std::move(sources)) {
  for (Parameter& parameter : core_parameters()) {
    declare(std::move(parameter));
  }
  search_path_ = list_items(at("mca_base_component_path").value.text, ':');
  search_path_.push_back(prefix + "/lib/weft");
}

const Parameter* Registry::find_loaded(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(parameters_.begin(), parameters_.end(),
                                  [&](const Parameter& each) { return each.answers_to(name); });
  return found == parameters_.end() ? nullptr : &*found;
}

const Parameter* Registry::find(std::string_view name) {
  // First the component that the name points to, then its framework, then any that is left.
  for (const int words : {2, 1, 0}) {
    if (const Parameter* parameter = find_loaded(name)) {
      return parameter;
    }
    for (Component& component : components()) {
      const std::string start =
          (words > 0 ? component.framework + '_' : "") + (words > 1 ? component.name + '_' : "");
      if (name.starts_with(start)) {
        load(component);
      }
    }
  }
  return find_loaded(name);
}

const Parameter& Registry::at(std::string_view name) {
  const Parameter* parameter = find(name);
  if (parameter == nullptr) {
    fail(WEFT_ERR_INTERN, "the parameter {} is read but never declared", in_quotes(name));
  }
  if (!parameter->problem.empty()) {
    fail(WEFT_ERR_ARG, "{}", parameter->problem);
  }
  return *parameter;
}

const std::deque<Parameter>& Registry::all_parameters() {
  for (Component& component : components()) {
    load(component);
  }
  return parameters_;
}

bool Registry::set_from_program(const Parameter& parameter, const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (parameter.winner() != nullptr && parameter.winner()->source == Source::override_file) {
    return false;
  }
  auto& own = const_cast<Parameter&>(parameter);
  own.value = own.parse(text);
  own.problem.clear();
  own.assignments.push_back(
      &from_program_.emplace_back(Assignment{own.name, text, Source::program}));
  return true;
}

std::vector<Component>& Registry::components() {
  const std::lock_guard lock(mutex_);
  if (!components_) {
    components_ = find_components(search_path_);
  }
  return *components_;
}

bool Registry::load(Component& component) {
  const std::lock_guard one_at_a_time(loading_);
  if (!component.tried) {
    std::vector<Parameter> parameters = load_component(component);
    component.tried = true;
    const std::lock_guard lock(mutex_);
    // A component that really has the name comes before one that only answers to it.
    for (const Component& other : components()) {
      if (other.framework == component.framework) {
        std::erase(component.aliases, other.name);
      }
    }
    for (Parameter& parameter : parameters) {
      add_alias_synonyms(component, parameter);
      declare(std::move(parameter));
    }
  }
  return component.loaded != nullptr;
}

void Registry::declare(Parameter parameter) {
  for (const Assignment& assignment : sources_.assignments) {
    if (parameter.answers_to(assignment.name)) {
      parameter.assignments.push_back(&assignment);
    }
  }
  if (parameter.name == "btl") {
    follow_pml(parameter);
  }
  if (const Assignment* winner = parameter.winner()) {
    parameter.problem = parameter.objection(*winner);
    if (parameter.problem.empty()) {
      parameter.value = parameter.parse(winner->value);
    }
  }
  parameters_.push_back(std::move(parameter));
}

/// In Open MPI, the pml "ob1" sends over the btls, and any other pml is a transport that takes
/// their place. Here such a pml counts as a btl list, which yields only to a stronger source.
void Registry::follow_pml(Parameter& btl) const {
  const Assignment* pml = find_loaded("pml")->winner();
  if (pml == nullptr) {
    return;
  }
  const Names names = list_items(pml->value);
  if (!names.empty() && !names.front().starts_with('^') && !has_name(names, "ob1")) {
    const auto stronger =
        std::find_if(btl.assignments.begin(), btl.assignments.end(),
                     [&](const Assignment* each) { return each->source > pml->source; });
    btl.assignments.insert(stronger, pml);
  }
}

Registry& process_registry(const LaunchOptions* options) {
  // Never destroyed, since programs call MPI from exit handlers.
  static auto* const registry =
      new Registry(installation_prefix(), read_sources(installation_prefix(), options));
  return *registry;
}

}  // namespace weft
