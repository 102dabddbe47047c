// Finds unknown names, bad values, unknown components and overridden settings.
#include "mca/components/audit.hpp"

#include <unistd.h>

#include <algorithm>
#include <weft/error.hpp>

#include "mca/components/foreign_advice.hpp"
#include "mca/components/framework_kind.hpp"
#include "mca/components/selection.hpp"
#include "support/suggestion.hpp"

namespace weft {
namespace {

/// Past this, it is the wrong file rather than a typing mistake.
constexpr std::size_t most_unknown_names = 20;

std::string unknown_name_warning(Registry& registry, const Assignment& assignment) {
  for (const Component& component : registry.components()) {
    if (component.loaded == nullptr &&
        assignment.name.starts_with(fmt::format("{}_{}_", component.framework, component.name))) {
      return fmt::format("ignoring parameter {} ({}), because {}", in_quotes(assignment.name),
                         assignment.place(), component.failure());
    }
  }
  if (const Names parts = list_items(assignment.name, '_');
      parts.size() > 2 && is_foreign_component(parts[0], parts[1])) {
    return fmt::format("ignoring parameter {} ({}), because Weft lacks Open MPI's {} {}",
                       in_quotes(assignment.name), assignment.place(), parts[0], parts[1]);
  }
  Names spellings;
  for (const Parameter& parameter : registry.all_parameters()) {
    spellings.push_back(parameter.name);
    spellings.insert(spellings.end(), parameter.synonyms.begin(), parameter.synonyms.end());
  }
  const std::string* close = close_name(assignment.name, spellings);
  return fmt::format(
      "unknown parameter {} ({}); {}", in_quotes(assignment.name), assignment.place(),
      close != nullptr ? fmt::format("did you mean '{}'?", registry.find(*close)->name)
                       : "'weft_info --all' lists the real ones");
}

void audit_winner(Registry& registry, const Parameter& parameter, Findings& findings) {
  if (!parameter.problem.empty()) {
    findings.errors.push_back(parameter.problem);
  } else if (find_framework(parameter.name) != nullptr) {
    try {
      apply_component_list(registry, parameter.name);
      if (std::string remark = remark_on_component_list(registry, parameter.name);
          !remark.empty()) {
        findings.warnings.push_back(std::move(remark));
      }
    } catch (const Error& error) {
      findings.errors.emplace_back(error.what());
    }
  }
}

void audit_search_path(const Registry& registry, Findings& findings) {
  for (const Assignment* part : registry.path_parts()) {
    for (const std::string& folder : part->checked ? Names() : list_items(part->value, ':')) {
      if (access((folder + "/.").c_str(), R_OK) != 0) {
        const std::string reason = system_reason();
        findings.warnings.push_back(fmt::format("cannot search {} for components ({}, {}): {}",
                                                in_quotes(folder), part->name, part->place(),
                                                reason));
      }
    }
  }
}

/// The assignment that would have won but for the override file, or null.
const Assignment* overridden(const Parameter& parameter) {
  const auto& all = parameter.assignments;
  const auto found = std::find_if(all.rbegin(), all.rend(), [](const Assignment* each) {
    return each->source != Source::override_file;
  });
  return found == all.rbegin() || found == all.rend() ? nullptr : *found;
}

void audit_loser(const Parameter& parameter, const Assignment& loser, Findings& findings) {
  const Assignment& winner = *parameter.winner();
  if (const std::string objection = parameter.objection(loser); !objection.empty()) {
    findings.warnings.push_back(
        fmt::format("{}; using {} ({})", objection, in_quotes(winner.value), winner.place()));
  } else if (&loser == overridden(parameter) &&
             parameter.parse(loser.value).text != parameter.value.text) {
    findings.warnings.push_back(fmt::format(
        "ignoring {} = {} ({}): the administrator's override sets it to {} ({})", loser.name,
        in_quotes(loser.value), loser.place(), in_quotes(winner.value), winner.place()));
  }
}

/// The parameters that have assignments, in no special order.
std::vector<const Parameter*> assigned_parameters(Registry& registry, bool unchecked_only) {
  std::vector<const Parameter*> parameters;
  const auto add = [&](const Parameter* parameter) {
    if (parameter != nullptr && parameter->winner() != nullptr &&
        std::find(parameters.begin(), parameters.end(), parameter) == parameters.end()) {
      parameters.push_back(parameter);
    }
  };
  for (const Assignment& assignment : registry.sources().assignments) {
    // Looking for a name that nothing declares loads every component.
    const bool needless =
        assignment.source == Source::foreign_variable && !sets_a_parameter(assignment.name);
    if (!(unchecked_only && (assignment.checked || needless))) {
      // It may be a borrowed list, or be set aside by one.
      for (const FrameworkKind& kind : framework_kinds()) {
        const Parameter* list = registry.find(kind.name);
        add(std::ranges::count(list->assignments, &assignment) > 0 ? list : nullptr);
      }
      add(registry.find(assignment.name));
    }
  }
  return parameters;
}

void audit_names(Registry& registry, Findings& findings) {
  Names unknown;
  Names advised;
  for (const Assignment& assignment : registry.sources().assignments) {
    if (assignment.checked || has_name(unknown, assignment.name)) {
      continue;
    }
    const ForeignSetting* row = find_foreign_setting(assignment.name, assignment.value);
    const bool is_variable = assignment.source == Source::foreign_variable;
    if (!is_variable && registry.find(assignment.name) != nullptr) {
      const bool is_borrowed = std::ranges::any_of(registry.components(), [&](const auto& each) {
        return each.borrowed_list.name == assignment.name;
      });
      row = is_borrowed ? find_foreign_choice(assignment) : nullptr;
      if (row == nullptr) {
        continue;
      }
    }
    if (row != nullptr && !has_name(advised, assignment.name)) {
      if (std::string advice = foreign_advice(registry, {assignment, row}); !advice.empty()) {
        advised.push_back(assignment.name);
        findings.warnings.push_back(std::move(advice));
      }
    }
    if (row != nullptr || is_variable) {
      continue;
    }
    if (unknown.size() == most_unknown_names) {
      findings.warnings.push_back(
          fmt::format("there are more unknown parameters, from {} on", assignment.place()));
      return;
    }
    unknown.push_back(assignment.name);
    findings.warnings.push_back(unknown_name_warning(registry, assignment));
  }
}

}  // namespace

Findings audit(Registry& registry) {
  Findings findings = registry.sources().findings;
  audit_names(registry, findings);
  audit_search_path(registry, findings);
  for (const Parameter* parameter : assigned_parameters(registry, true)) {
    for (const Assignment* assignment : parameter->assignments) {
      if (assignment->checked) {
        continue;
      }
      if (assignment == parameter->winner()) {
        audit_winner(registry, *parameter, findings);
      } else {
        audit_loser(*parameter, *assignment, findings);
      }
    }
  }
  return findings;
}

Names explain_settings(Registry& registry) {
  Names lines;
  for (const Parameter* parameter : assigned_parameters(registry, false)) {
    if (parameter->name == "mca_base_explain") {
      continue;
    }
    const Assignment* winner = parameter->winner();
    std::string& line = lines.emplace_back(
        fmt::format("{} = {}, from {}", parameter->name, parameter->value.text, winner->origin()));
    if (winner->name != parameter->name && winner->source != Source::foreign_variable) {
      line += " as " + winner->name;
    }
    for (auto each = parameter->assignments.rbegin() + 1; each != parameter->assignments.rend();
         ++each) {
      const bool joins = std::ranges::count(registry.path_parts(), *each) > 0;
      line += fmt::format("; {} {} from {}", joins ? "includes" : "outranks",
                          in_quotes((*each)->value), (*each)->origin());
    }
  }
  return lines;
}

}  // namespace weft
