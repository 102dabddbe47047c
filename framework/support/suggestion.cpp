// How close two names are, by their letters and by their parts.
#include "support/suggestion.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace weft {
namespace {

/// Whether `edits` turn one into the other. Each adds, drops or changes a letter, or swaps two.
bool within_edits(std::string_view one, std::string_view other, int edits) {
  const auto [from, to] = std::ranges::mismatch(one, other);
  one = {from, one.end()};
  other = {to, other.end()};
  if (one.empty() || other.empty() || edits == 0) {
    return one.size() + other.size() <= static_cast<std::size_t>(edits);
  }
  const auto after = [&](std::size_t of_one, std::size_t of_other) {
    return within_edits(one.substr(of_one), other.substr(of_other), edits - 1);
  };
  const bool swapped =
      one.size() > 1 && other.size() > 1 && one[0] == other[1] && one[1] == other[0];
  return after(1, 0) || after(0, 1) || after(1, 1) || (swapped && after(2, 2));
}

/// In a short word, a letter or two make another word altogether.
bool is_slip(std::string_view word, std::string_view name) {
  const std::size_t letters = std::max(word.size(), name.size());
  return word == name ||
         (letters > 2 && name.size() > 1 && within_edits(word, name, letters < 10 ? 1 : 2));
}

/// Where the parts pair off, each is judged alone, or a long name would lend its allowance to one
/// short part.
bool is_mistyped(const std::string& word, const std::string& name) {
  const Names typed = list_items(word, '_');
  const Names real = list_items(name, '_');
  if (typed.size() == real.size() && real.size() > 1) {
    return std::ranges::equal(typed, real, is_slip);
  }
  return name.size() > 2 && is_slip(word, name);
}

/// In lower case, with dashes as underscores.
std::string plain_spelling(std::string_view name) {
  std::string plain = lower_case(name);
  std::ranges::replace(plain, '-', '_');
  return plain;
}

/// Two parts in common, as in "mpi_check" and "mpi_param_check", are too few to go by.
bool lacks_one_part(const Names& shorter, const Names& longer) {
  if (shorter.size() < 3 || shorter.size() + 1 != longer.size()) {
    return false;
  }
  const auto [from, extra] = std::ranges::mismatch(shorter, longer);
  return std::equal(from, shorter.end(), extra + 1);
}

}  // namespace

const std::string* close_name(std::string_view word, const Names& names) {
  const std::string sought = plain_spelling(word);
  for (int edits = 0; edits <= 2; ++edits) {
    for (const std::string& name : names) {
      const std::string plain = plain_spelling(name);
      if (within_edits(sought, plain, edits) && (edits == 0 || is_mistyped(sought, plain))) {
        return &name;
      }
    }
  }
  const Names parts = list_items(sought, '_');
  const auto differs_by_a_part = [&](const std::string& name) {
    const Names others = list_items(plain_spelling(name), '_');
    return lacks_one_part(parts, others) || lacks_one_part(others, parts);
  };
  return std::ranges::count_if(names, differs_by_a_part) == 1
             ? &*std::ranges::find_if(names, differs_by_a_part)
             : nullptr;
}

std::string suggestion(std::string_view word, const Names& names) {
  const std::string* name = close_name(word, names);
  return name == nullptr ? "" : fmt::format("; did you mean '{}'?", *name);
}

}  // namespace weft
