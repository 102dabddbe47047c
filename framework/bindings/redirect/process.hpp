// The process that the redirect is loaded into, with no C library to ask: its files, its arguments
// and its variables. The loader calls an auditor under its lock, so static storage is safe here.
#pragma once

#include <array>
#include <climits>
#include <initializer_list>
#include <string_view>

namespace weft::redirect {

using Pieces = std::initializer_list<std::string_view>;

/// Too large for a thread's small stack. One that would be too long for Linux becomes empty.
class Path {
 public:
  /// Joins the pieces, none of which may lie in this path.
  Path& assign(Pieces pieces);
  /// Takes what a symbolic link points to.
  Path& read_link(const char* link);
  /// Takes a file's path with all links resolved.
  Path& resolve(const char* file);

  bool exists() const;
  const char* c_str() const { return text_.data(); }
  std::string_view view() const { return {text_.data(), length_}; }

 private:
  std::size_t length_ = 0;
  std::array<char, PATH_MAX> text_{};
};

/// In storage that the next call uses again.
std::string_view decimal(std::size_t number);
constexpr bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
/// Without the last slash. That of a name alone is ".".
std::string_view folder_of(std::string_view path);
/// Removes the first item from a list that colons separate.
std::string_view take_item(std::string_view& list);

/// Empty where /proc is hidden.
const Path& program_file();
bool is_mapped(const void* page);
/// Where the dynamic loader lies, or 0 if it was run as a command.
std::size_t loader_address();

/// Of the environment that the process was started with. Null if it is not set.
char* variable(std::string_view name);
/// The same, or empty.
std::string_view text_of(std::string_view name);

/// These change that environment in place, and so must come before any code of the program's.
void remove_variables(bool (*unwanted)(std::string_view name));
void remove_items(std::string_view name, std::string_view ending);

/// Runs the program afresh, under the same name. Each assignment is NAME=VALUE, or empty. Returns
/// if that cannot be done unnoticed.
void restart_with(std::initializer_list<Pieces> assignments);

}  // namespace weft::redirect
