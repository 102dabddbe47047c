// The words about other libraries' settings. Components' names come from what is installed.
#include "mca/components/foreign_advice.hpp"

#include <fmt/core.h>
#include <weft/btl.h>

#include <algorithm>
#include <cstdlib>

namespace weft {
namespace {

std::string network_components(Registry& registry) {
  Names names;
  for (Component& each : registry.components()) {
    if (each.framework == "btl" && registry.load(each) &&
        static_cast<const weft_btl*>(each.descriptor.table)->reach == WEFT_BTL_NETWORK) {
      names.push_back(each.name);
    }
  }
  return joined(names, ",");
}

/// The parameter that chooses adapters is the one that follows MVAPICH's variable for them.
std::string device_parameter(Registry& registry) {
  const Parameter* parameter = registry.find("MV2_IBA_HCA");
  return parameter == nullptr ? "" : parameter->name;
}

std::string ignoring(const Assignment& setting, std::string_view reason, const Names& form) {
  std::string text = "ignoring " + setting.as_written();
  text += reason.empty() ? "" : fmt::format(": {}", reason);
  return form.empty()
             ? text
             : fmt::format("{}; Weft's form is {}", text, in_quotes("mpirun " + joined(form, " ")));
}

}  // namespace

std::string KnownSetting::ignored(std::string_view reason) const {
  return ignoring(assignment, reason, words());
}

std::vector<KnownSetting> placement_settings(const Sources& sources) {
  std::vector<KnownSetting> settings;
  for (const Assignment& each : sources.assignments) {
    const ForeignSetting* row = each.checked || trimmed(each.value).empty()
                                    ? nullptr
                                    : find_foreign_setting(each.name, each.value);
    if (row != nullptr && row->places_ranks()) {
      settings.insert(settings.begin(), {each, row});
    }
  }
  std::stable_sort(settings.begin(), settings.end(), [](const auto& one, const auto& other) {
    return std::pair(other.assignment.source, one.row) <
           std::pair(one.assignment.source, other.row);
  });
  return settings;
}

std::string foreign_advice(Registry& registry, const KnownSetting& setting) {
  const auto& [assignment, row] = setting;
  if (row->use != ForeignSetting::Use::advice || row->places_ranks() ||
      (row->subject == ForeignSetting::Subject::library &&
       assignment.source == Source::foreign_variable)) {
    return {};
  }
  Names form = setting.words();
  for (std::string& word : form) {
    if (word == "<network>") {
      word = network_components(registry);
    } else if (word == "<devices>") {
      word = device_parameter(registry);
    }
  }
  if (has_name(form, "")) {
    return ignoring(assignment, "this installation has no component for a network", {});
  }
  return ignoring(assignment, form.empty() ? "it is Open MPI's, and Weft has none like it" : "",
                  form);
}

std::vector<NamedValue> listed_variables(Registry& registry, Names& warnings) {
  const Parameter& list = registry.at("mca_base_env_list");
  const std::string& delimiter = registry.at("mca_base_env_list_delimiter").value.text;
  if (list.winner() != nullptr && delimiter.size() != 1) {
    warnings.push_back(ignoring(
        *list.winner(), fmt::format("its delimiter, {}, is not one letter", in_quotes(delimiter)),
        {"-x", "NAME=VALUE"}));
    return {};
  }
  std::vector<NamedValue> variables;
  for (const std::string& item : list_items(list.value.text, delimiter[0])) {
    const std::size_t equals = item.find('=');
    const std::string name = item.substr(0, equals);
    const char* value = equals == std::string::npos ? std::getenv(name.c_str()) : &item[equals + 1];
    if (name.empty() || value == nullptr) {
      warnings.push_back(fmt::format("ignoring {} in {}: there is no such variable to pass on",
                                     in_quotes(item), list.winner()->as_written()));
    } else {
      variables.push_back({name, value});
    }
  }
  return variables;
}

Names missed_by_mpirun(Registry& registry) {
  Names warnings;
  for (const KnownSetting& setting : placement_settings(registry.sources())) {
    const Names words = setting.words();
    if (has_name(words, "none")) {
      // A rank never binds itself, which is all that this asks. It also turns off what follows.
      break;
    }
    if (!words.empty() && setting.row->subject != ForeignSetting::Subject::slots &&
        (setting.assignment.source != Source::foreign_variable ||
         binds_from_inside(setting.assignment.name))) {
      warnings.push_back(setting.ignored("ranks stay where their launcher put them"));
    }
  }
  const Assignment* list = registry.at("mca_base_env_list").winner();
  if (list != nullptr && !list->checked) {
    Names unheeded;
    const auto is_unset = [](const NamedValue& variable) {
      const char* value = std::getenv(variable.name.c_str());
      return value == nullptr || variable.value != value;
    };
    if (std::ranges::any_of(listed_variables(registry, unheeded), is_unset)) {
      warnings.push_back(ignoring(*list, "only mpirun sets variables", {"-x", "NAME=VALUE"}));
    }
  }
  return warnings;
}

}  // namespace weft
