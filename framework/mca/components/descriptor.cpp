// The one place where a component is held against the core's versions and demands.
#include "mca/components/descriptor.hpp"

#include <algorithm>
#include <cstring>
#include <weft/error.hpp>
#include <weft/naming.hpp>

namespace weft {
namespace {

void check_version(std::string_view interface, weft_version theirs, weft_version ours) {
  if (theirs.major != ours.major) {
    fail(
        WEFT_ERR_OTHER,
        "it was built for version {} of the {} interface, and this Weft has version {}; rebuild it",
        version_text(theirs), interface, version_text(ours));
  }
}

void check_table(const void* table, const FrameworkKind& kind) {
  if (table == nullptr) {
    fail(WEFT_ERR_OTHER, "it has no {} table", kind.name);
  }
  for (const TableEntry& entry : kind.entries) {
    if (entry.in(table) != nullptr) {
      continue;
    }
    if (entry.set == TableEntry::required) {
      fail(WEFT_ERR_OTHER, "its {} table lacks the required entry '{}'", kind.name, entry.name);
    }
    for (const TableEntry& other : kind.entries) {
      if (entry.set != TableEntry::alone && other.set == entry.set && other.in(table) != nullptr) {
        fail(WEFT_ERR_OTHER, "its {} table lacks the entry '{}', which must come with '{}'",
             kind.name, entry.name, other.name);
      }
    }
  }
}

void check_counters(const weft_component& descriptor) {
  for (std::size_t index = 0; index < descriptor.counter_count; ++index) {
    const weft_counter* counter = descriptor.counters;
    if (counter == nullptr || counter[index].name == nullptr || counter[index].value == nullptr ||
        counter[index].help == nullptr || counter[index].kind > WEFT_COUNTER_LEVEL) {
      fail(WEFT_ERR_OTHER, "its counter {} lacks its name, kind, help or value", index);
    }
  }
}

}  // namespace

weft_component checked_descriptor(const weft_component* given, const FrameworkKind& kind,
                                  std::string_view name) {
  if (given == nullptr || given->size < offsetof(weft_component, framework)) {
    fail(WEFT_ERR_OTHER, "weft_describe_component returned no descriptor");
  }
  weft_component full{};
  std::memcpy(&full, given, std::min(given->size, sizeof full));
  check_version("base", full.base_version, WEFT_BASE_VERSION);
  check_version(kind.name, full.framework_version, kind.version);
  for (const auto& [member, present] :
       {std::pair("framework", full.framework != nullptr), std::pair("name", full.name != nullptr),
        std::pair("parameters", full.parameters != nullptr || full.parameter_count == 0),
        std::pair("open", full.open != nullptr)}) {
    if (!present) {
      fail(WEFT_ERR_OTHER, "its descriptor lacks '{}'", member);
    }
  }
  if (std::string_view(kind.name) != full.framework || name != full.name) {
    fail(WEFT_ERR_OTHER, "it holds the {0} component {1}; rename it to mca_{0}_{1}.so",
         full.framework, full.name);
  }
  check_table(full.table, kind);
  check_counters(full);
  return full;
}

std::vector<Parameter> declared_parameters(const weft_component& descriptor) {
  const std::string prefix = fmt::format("{}_{}_", descriptor.framework, descriptor.name);
  const std::string priority = std::to_string(descriptor.priority);
  std::vector<Parameter> parameters;
  parameters.emplace_back(
      descriptor.framework, descriptor.name, prefix,
      weft_parameter{"priority", WEFT_PARAMETER_INTEGER, 3, priority.c_str(),
                     "Of the components that can do a job, the highest priority gets it.", INT_MIN,
                     INT_MAX});
  if (descriptor.first_tag != nullptr) {
    const std::string range = std::to_string(stable_hash(prefix) % tag_ranges);
    parameters.emplace_back(
        descriptor.framework, descriptor.name, prefix,
        weft_parameter{"tag_range", WEFT_PARAMETER_INTEGER, 9, range.c_str(),
                       "Which range of message tags the component has. Change it only if Weft says "
                       "that two clash, and then for every process that may connect.",
                       0, tag_ranges - 1});
  }
  for (const weft_parameter& each : std::span(descriptor.parameters, descriptor.parameter_count)) {
    parameters.emplace_back(descriptor.framework, descriptor.name, prefix, each);
  }
  return parameters;
}

std::string version_text(weft_version version) {
  return fmt::format("{}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace weft
