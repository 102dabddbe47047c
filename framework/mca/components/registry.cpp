// Matches assignments with the parameters that the core and the components declare.
#include "mca/components/registry.hpp"

#include <algorithm>
#include <weft/error.hpp>

#include "mca/components/core_parameters.hpp"
#include "mca/components/framework_kind.hpp"
#include "mca/parameters/foreign.hpp"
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

bool is_foreign(const Assignment* assignment) {
  return assignment != nullptr && assignment->source == Source::foreign_variable;
}

/// Gives the parameter the value of its strongest assignment.
void settle(Parameter& parameter) {
  parameter.value = parameter.default_value;
  if (const Assignment* winner = parameter.winner()) {
    parameter.problem = parameter.objection(*winner);
    if (parameter.problem.empty()) {
      parameter.value = parameter.parse(winner->value);
    }
  }
}

/// Each source and file has one say. An empty value, or the administrator's override, ends the
/// path.
std::vector<const Assignment*> parts_of_path(const Parameter& path) {
  std::vector<const Assignment*> parts;
  for (std::size_t left = path.assignments.size(); left > 0; --left) {
    const Assignment& part = *path.assignments[left - 1];
    if (parts.empty() || parts.back()->source != part.source || parts.back()->path != part.path) {
      parts.push_back(&part);
      if (part.value.empty() || part.source == Source::override_file) {
        break;
      }
    }
  }
  return parts;
}

}  // namespace

Registry::Registry(const std::string& prefix, Sources sources) : sources_(std::move(sources)) {
  for (Parameter& parameter : core_parameters()) {
    declare(std::move(parameter));
  }
  if (find_loaded("mca_base_foreign_variables")->value.number == 0) {
    std::erase_if(sources_.assignments, [](const Assignment& each) { return is_foreign(&each); });
    for (Parameter& parameter : parameters_) {
      gather_assignments(parameter);
    }
  }
  Parameter& path = *find_loaded("mca_base_component_path");
  path_parts_ = parts_of_path(path);
  for (const Assignment* part : path_parts_) {
    const Names folders = list_items(part->value, ':');
    search_path_.insert(search_path_.end(), folders.begin(), folders.end());
  }
  path.value.text = joined(search_path_, ":");
  search_path_.push_back(prefix + "/lib/weft");
}

Parameter* Registry::find_loaded(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(parameters_.begin(), parameters_.end(),
                                  [&](const Parameter& each) { return each.answers_to(name); });
  return found == parameters_.end() ? nullptr : &*found;
}

const Parameter* Registry::find(std::string_view name) {
  if (find_framework(name) != nullptr) {
    look_for_borrowed_list(name);
  }
  if (const Parameter* parameter = find_loaded(name)) {
    return parameter;
  }
  // First the component that the name points to, then its framework, then the others. Those that
  // are excluded come last, in case loading is what fails.
  const auto distance = [&](const Component& component) {
    return name.starts_with(component.framework + '_' + component.name + '_') ? 0
           : is_excluded(component)                                           ? 3
           : name.starts_with(component.framework + '_')                      ? 1
                                                                              : 2;
  };
  for (const int round : {0, 1, 2, 3}) {
    for (Component& component : components()) {
      if (distance(component) == round) {
        load(component);
        if (const Parameter* parameter = find_loaded(name)) {
          return parameter;
        }
      }
    }
  }
  return nullptr;
}

bool Registry::is_excluded(const Component& component) {
  if (find_framework(component.framework) == nullptr) {
    return false;
  }
  const Names items = list_items(find_loaded(component.framework)->value.text);
  return !items.empty() && items.front().starts_with('^') &&
         std::ranges::any_of(items, [&](std::string_view item) {
           return trimmed(item.substr(item.starts_with('^') ? 1 : 0)) == component.name;
         });
}

/// A setting that is filed under no framework, and that nothing declares yet, may be one. Another
/// library's variable matters only beside its variable for the framework's list.
void Registry::look_for_borrowed_list(std::string_view framework) {
  const auto is_stray = [&](const Assignment& each) {
    return !is_foreign(&each) &&
           find_framework(each.name.substr(0, each.name.find('_'))) == nullptr &&
           find_loaded(each.name) == nullptr;
  };
  if (is_foreign(find_loaded(framework)->winner()) ||
      std::ranges::any_of(sources_.assignments, is_stray)) {
    for (Component& component : components()) {
      if (component.framework == framework && !is_excluded(component)) {
        load(component);
      }
    }
  }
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
    declare_borrowed_list(component);
  }
  return component.loaded != nullptr;
}

void Registry::declare(Parameter parameter) {
  gather_assignments(parameter);
  parameters_.push_back(std::move(parameter));
}

void Registry::gather_assignments(Parameter& parameter) const {
  parameter.assignments.clear();
  for (const Assignment& assignment : sources_.assignments) {
    // Another library may spell its values otherwise.
    if (parameter.answers_to(assignment.name) &&
        (!is_foreign(&assignment) || parameter.objection(assignment).empty())) {
      parameter.assignments.push_back(&assignment);
    }
  }
  settle(parameter);
}

/// A choice that is made in it counts as the framework's list, and yields only to a stronger
/// source. Made in the other library's variable, it only means that that library would not use its
/// variable for the list; Weft's default is then the nearest thing.
void Registry::declare_borrowed_list(const Component& component) {
  const auto& [name, open_choice] = component.borrowed_list;
  if (name.empty() || find_loaded(name) != nullptr) {
    return;
  }
  const std::string help = fmt::format(
      "For scripts written for another library. '{0}', or a list that starts with '^', changes "
      "nothing. The name of a {1} component leaves only that one, as the parameter {1} would.",
      open_choice, component.framework);
  declare({name, "base", name, {"", WEFT_PARAMETER_TEXT, 3, "", help.c_str()}});
  const Assignment* choice = parameters_.back().winner();
  const auto chooses = [&](const Assignment& each) {
    const Names names = list_items(each.value);
    return !names.empty() && !names.front().starts_with('^') &&
           !has_name(names, component.borrowed_list.value);
  };
  Parameter& list = *find_loaded(component.framework);
  const auto variable = std::ranges::find(
      sources_.assignments, fmt::format("{}{}", open_mpi_prefix, name), &Assignment::name);
  if (choice == nullptr && variable != sources_.assignments.end() && chooses(*variable)) {
    std::erase_if(list.assignments, is_foreign);
    settle(list);
  } else if (choice != nullptr && chooses(*choice) && find_foreign_choice(*choice) == nullptr) {
    const auto stronger = std::ranges::find_if(
        list.assignments, [&](const Assignment* each) { return each->source > choice->source; });
    list.assignments.insert(stronger, choice);
    settle(list);
  }
  Parameter& verbose = *find_loaded(component.framework + "_base_verbose");
  const std::string& synonym = verbose.synonyms.emplace_back(name + "_base_verbose");
  if (std::ranges::count(sources_.assignments, synonym, &Assignment::name) > 0) {
    gather_assignments(verbose);
  }
}

Registry& process_registry(const LaunchOptions* options) {
  // Never destroyed, since programs call MPI from exit handlers.
  static auto* const registry =
      new Registry(installation_prefix(), read_sources(installation_prefix(), options));
  return *registry;
}

}  // namespace weft
