// Small operations on the words and lists that settings are made of.
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace weft {
namespace {

constexpr std::size_t longest_shown = 200;

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    // The program's locale must not change what a setting means.
    if (letter >= 'A' && letter <= 'Z') {
      letter += 'a' - 'A';
    }
  }
  return lower;
}

Names list_items(std::string_view list, char separator) {
  Names items;
  while (!list.empty()) {
    const std::size_t end = std::min(list.find(separator), list.size());
    if (const std::string_view item = trimmed(list.substr(0, end)); !item.empty()) {
      items.emplace_back(item);
    }
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return items;
}

Names list_items(const char* list) {
  return list == nullptr ? Names() : list_items(std::string_view(list));
}

std::string joined(const Names& items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) {
    if (&item != items.data()) {
      text += separator;
    }
    text += item;
  }
  return text;
}

bool has_name(const Names& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::string in_quotes(std::string_view text) {
  std::string shown = "'";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    const bool continues_character = (code & 0xC0) == 0x80;
    if (shown.size() > longest_shown + (continues_character ? 3 : 0)) {
      return shown + "...'";
    }
    shown += code < ' ' ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return shown + "'";
}

}  // namespace weft
