// Putting JSON together from values that are JSON already.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profile/reports/json_text.hpp"

namespace weft::mpirun {

struct JsonMember {
  std::string_view key;
  std::string value;
};

using JsonMembers = std::vector<JsonMember>;

inline std::string json_object(const JsonMembers& members) {
  std::string text;
  for (const auto& [key, value] : members) {
    text += fmt::format("{}\"{}\":{}", text.empty() ? "" : ",", key, value);
  }
  return "{" + text + "}";
}

std::string json_array(const auto& items, const auto& as_json) {
  std::string text;
  for (const auto& item : items) {
    (text += text.empty() ? "" : ",") += as_json(item);
  }
  return "[" + text + "]";
}

inline std::string json_flag(bool flag) {
  return flag ? "true" : "false";
}

/// An empty text is null.
inline std::string json_text_if_any(std::string_view text) {
  return text.empty() ? "null" : json_string(text);
}

}  // namespace weft::mpirun
