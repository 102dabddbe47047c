// Small operations on the words and lists that settings are made of.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

using Names = std::vector<std::string>;

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

/// The items of a list, trimmed, without the empty ones. A null list has none.
Names list_items(std::string_view list, char separator = ',');
Names list_items(const char* list);
std::string joined(const Names& items, std::string_view separator = ", ");
bool has_name(const Names& names, std::string_view name);

/// The user's text in quotes, fit for a one-line message: control characters escaped, the end of a
/// very long text left out.
std::string in_quotes(std::string_view text);

/// The file's text, without what editors and web pages add unseen or put in place of plain marks.
/// Throws an Error with the reason if it cannot be read.
std::string file_text(const std::string& path);

}  // namespace weft
