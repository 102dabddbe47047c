// Checks a job's settings in `mpirun`, and works out the ranks' environment.
#include "mca/components/launch.hpp"

#include <fmt/core.h>

#include "mca/components/audit.hpp"
#include "mca/components/foreign_advice.hpp"

namespace weft {
namespace {

/// Linux passes no variable longer than 128 KiB.
constexpr std::size_t largest_record = 100'000;

void set_variable(std::vector<NamedValue>& environment, const NamedValue& variable) {
  std::erase_if(environment, [&](const NamedValue& each) { return each.name == variable.name; });
  environment.push_back(variable);
}

/// The assignments that the ranks are to know as checked.
std::vector<Assignment> to_record(Registry& registry, const LaunchOptions& options,
                                  Names& warnings) {
  std::vector<Assignment> recorded = registry.sources().assignments;
  std::erase_if(recorded, [](const Assignment& each) {
    return each.source == Source::foreign_variable &&
           (each.value.size() > largest_record / 2 ||
            find_foreign_setting(each.name, each.value) == nullptr);
  });
  Sources of_some;
  if (registry.find("mca_base_foreign_variables")->value.number != 0) {
    for (const auto& [name, value] : options.variables_of_some) {
      of_some.assignments.push_back({name, value, Source::foreign_variable});
    }
  }
  Names named;
  for (const KnownSetting& setting : placement_settings(of_some)) {
    if (!has_name(named, setting.assignment.name)) {
      named.push_back(setting.assignment.name);
      warnings.push_back(setting.ignored("the programs of a job are all placed in one way"));
    }
    recorded.push_back(setting.assignment);
  }
  return recorded;
}

}  // namespace

LaunchSettings prepare_launch(const LaunchOptions& options) {
  Registry& registry = process_registry(&options);
  const Sources& sources = registry.sources();
  auto [warnings, errors] = audit(registry);
  LaunchSettings settings{std::move(warnings), std::move(errors)};
  if (registry.find("mca_base_explain")->value.number != 0) {
    settings.explanation = explain_settings(registry);
  }

  const std::vector<NamedValue> listed = listed_variables(registry, settings.warnings);
  for (const auto* variables : {&listed, &sources.exports, &options.variables}) {
    for (const NamedValue& variable : *variables) {
      set_variable(settings.environment, variable);
    }
  }
  for (const Assignment& each : sources.assignments) {
    if (each.source == Source::environment) {
      set_variable(settings.environment, {std::string(variable_prefix) + each.name, each.value});
    } else if (each.source == Source::foreign_variable && sets_a_parameter(each.name)) {
      set_variable(settings.environment, {each.name, each.value});
    }
  }
  const std::string record = encode_record(to_record(registry, options, settings.warnings));
  if (record.size() > largest_record) {
    settings.errors.push_back(fmt::format(
        "the settings take {} bytes to pass on, and the limit is {}; move some to a parameter file",
        record.size(), largest_record));
  }
  set_variable(settings.environment, {record_variable, record});
  return settings;
}

}  // namespace weft
