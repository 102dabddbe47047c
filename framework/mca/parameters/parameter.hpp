// One parameter: what was declared, and the value that it has in this process.
#pragma once

#include <weft/component.h>

#include <cstdint>

#include "mca/parameters/sources.hpp"

namespace weft {

struct ParameterValue {
  std::int64_t number = 0;  ///< An integer; 0 or 1; the position of a choice.
  std::string text;         ///< In one spelling: "4096" for "4k", "true" for "on".
};

struct Parameter {
  /// `declared.name` is appended to `name_prefix`. Throws if the declaration is faulty.
  Parameter(std::string_view of_framework, std::string_view of_component,
            const std::string& name_prefix, const weft_parameter& declared);

  /// Throws an Error that says what a value must look like.
  ParameterValue parse(std::string_view text) const;
  /// The whole message about an assignment whose value is bad, or nothing if it is good.
  std::string objection(const Assignment& assignment) const;
  bool answers_to(std::string_view spelling) const;
  /// The assignment that decides the value, or null.
  const Assignment* winner() const { return assignments.empty() ? nullptr : assignments.back(); }
  std::string origin() const { return assignments.empty() ? "default" : winner()->origin(); }

  std::string framework;
  std::string component;  ///< "base" for the core's own.
  std::string name;
  Names synonyms;
  weft_parameter_type type;
  int level;
  std::string help;
  std::int64_t minimum;
  std::int64_t maximum;
  Names choices;
  ParameterValue default_value;

  std::vector<const Assignment*> assignments;  ///< Weakest first.
  ParameterValue value;                        ///< The default, if there is a `problem`.
  std::string problem;                         ///< The objection to the winner.
};

}  // namespace weft
