// The two line formats of weft_info. Each prints the sections that the document has.
#pragma once

#include "facts.hpp"

namespace weft {

/// For people. With `detailed`, each component also gets its file, versions and aliases.
void print_text(const Json& document, bool detailed);

/// For scripts: one record a line, its fields separated by colons.
void print_parsable(const Json& document);

/// A string without its quotes; a list's items separated by commas; anything else as JSON has it.
inline std::string plain_text(const Json& value) {
  if (value.is_array()) {
    return joined(value.get<Names>());
  }
  return value.is_string() ? value.get<std::string>() : value.dump();
}

/// Empty if the document has no such section.
inline const Json& section(const Json& document, const char* name) {
  static const Json nothing;
  return document.contains(name) ? document[name] : nothing;
}

}  // namespace weft
