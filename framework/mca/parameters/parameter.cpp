// Declaring a parameter, and turning what users write into typed values.
#include "mca/parameters/parameter.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <weft/error.hpp>

#include "support/suggestion.hpp"

namespace weft {
namespace {

constexpr std::int64_t largest_integer = std::numeric_limits<std::int64_t>::max();

std::optional<bool> as_boolean(std::string_view word) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> spellings) {
    return std::find(spellings.begin(), spellings.end(), word) != spellings.end();
  };
  if (is_one_of({"1", "true", "t", "yes", "y", "on", "enabled"})) {
    return true;
  }
  if (is_one_of({"0", "false", "f", "no", "n", "off", "disabled"})) {
    return false;
  }
  return std::nullopt;
}

/// The power of two that a unit such as "k", "mb" or "gib" stands for.
std::optional<int> unit_shift(std::string_view unit) {
  if (unit.empty()) {
    return 0;
  }
  const std::size_t power = std::string_view("kmg").find(unit.front());
  unit.remove_prefix(1);
  if (power == std::string_view::npos || !(unit.empty() || unit == "b" || unit == "ib")) {
    return std::nullopt;
  }
  return 10 * static_cast<int>(power + 1);
}

ParameterValue parse_integer(std::string_view word, std::int64_t minimum, std::int64_t maximum) {
  const int sign = word.starts_with('-') ? -1 : 1;
  word.remove_prefix(sign < 0 || word.starts_with('+') ? 1 : 0);
  const bool hexadecimal = word.starts_with("0x");
  word.remove_prefix(hexadecimal ? 2 : 0);
  std::uint64_t digits = 0;
  const auto [end, error] =
      std::from_chars(word.begin(), word.end(), digits, hexadecimal ? 16 : 10);
  const std::optional<int> shift = unit_shift(trimmed({end, word.end()}));
  if (error == std::errc::invalid_argument || !shift) {
    fail(WEFT_ERR_ARG, "expected an integer, such as 4096, 0x1000 or 4k");
  }
  std::int64_t number = 0;
  const bool overflow = error != std::errc() ||
                        __builtin_mul_overflow(digits, sign * (std::int64_t{1} << *shift), &number);
  if (overflow || number < minimum || number > maximum) {
    fail(WEFT_ERR_ARG, "expected an integer from {} to {}", minimum, maximum);
  }
  return {number, std::to_string(number)};
}

ParameterValue parse_boolean(std::string_view word) {
  const std::optional<bool> truth = as_boolean(word);
  if (!truth) {
    fail(WEFT_ERR_ARG, "expected true or false (or 1 or 0, yes or no, on or off)");
  }
  return {*truth ? 1 : 0, *truth ? "true" : "false"};
}

ParameterValue parse_choice(std::string_view word, const Names& choices) {
  // Where "true" and "false" are among the choices, they have all their usual spellings.
  if (as_boolean(word) && has_name(choices, "true") && has_name(choices, "false")) {
    word = *as_boolean(word) ? "true" : "false";
  }
  for (const std::string& choice : choices) {
    if (lower_case(choice) == word) {
      return {&choice - choices.data(), choice};
    }
  }
  fail(WEFT_ERR_ARG, "expected one of {}{}", joined(choices), suggestion(word, choices));
}

}  // namespace

Parameter::Parameter(std::string_view of_framework, std::string_view of_component,
                     const std::string& name_prefix, const weft_parameter& declared)
    : framework(of_framework),
      component(of_component),
      synonyms(list_items(declared.synonyms)),
      type(declared.type),
      level(std::clamp(declared.level, 1, 9)),
      help(declared.help == nullptr ? "" : declared.help),
      minimum(declared.minimum),
      maximum(declared.minimum == 0 && declared.maximum == 0 ? largest_integer : declared.maximum),
      choices(list_items(declared.choices)) {
  if (declared.name == nullptr) {
    fail(WEFT_ERR_INTERN, "it declares a parameter with no name");
  }
  name = name_prefix + declared.name;
  try {
    value = default_value = parse(declared.default_value == nullptr ? "" : declared.default_value);
  } catch (const Error& error) {
    fail(WEFT_ERR_INTERN, "it declares a bad default for {}: {}", name, error.what());
  }
}

ParameterValue Parameter::parse(std::string_view text) const {
  const std::string word = lower_case(trimmed(text));
  switch (type) {
    case WEFT_PARAMETER_BOOLEAN:
      return parse_boolean(word);
    case WEFT_PARAMETER_INTEGER:
      return parse_integer(word, minimum, maximum);
    case WEFT_PARAMETER_CHOICE:
      return parse_choice(word, choices);
    case WEFT_PARAMETER_TEXT:
      return {0, std::string(text)};
  }
  fail(WEFT_ERR_INTERN, "its type is unknown to this version of Weft");
}

std::string Parameter::objection(const Assignment& assignment) const {
  try {
    parse(assignment.value);
    return {};
  } catch (const Error& error) {
    return fmt::format("bad value {} for parameter '{}' ({}): {}", in_quotes(assignment.value),
                       assignment.name, assignment.place(), error.what());
  }
}

bool Parameter::answers_to(std::string_view spelling) const {
  return spelling == name || has_name(synonyms, spelling);
}

}  // namespace weft
