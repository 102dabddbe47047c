// Checks a job's settings in `mpirun`, and works out the ranks' environment.
#include "mca/components/launch.hpp"

#include <fmt/core.h>

#include "mca/components/audit.hpp"

namespace weft {
namespace {

/// Linux passes no variable longer than 128 KiB.
constexpr std::size_t largest_record = 100'000;

void set_variable(std::vector<NamedValue>& environment, const NamedValue& variable) {
  std::erase_if(environment, [&](const NamedValue& each) { return each.name == variable.name; });
  environment.push_back(variable);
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

  for (const auto* variables : {&sources.exports, &options.variables}) {
    for (const NamedValue& variable : *variables) {
      set_variable(settings.environment, variable);
    }
  }
  for (const Assignment& each : sources.assignments) {
    if (each.source == Source::environment) {
      set_variable(settings.environment, {std::string(variable_prefix) + each.name, each.value});
    }
  }
  const std::string record = encode_record(sources.assignments);
  if (record.size() > largest_record) {
    settings.errors.push_back(fmt::format(
        "the settings take {} bytes to pass on, and the limit is {}; move some to a parameter file",
        record.size(), largest_record));
  }
  set_variable(settings.environment, {record_variable, record});
  return settings;
}

}  // namespace weft
