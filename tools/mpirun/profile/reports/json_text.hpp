// JSON that is written as it is made, since a large job's would not fit in memory as a tree.
#pragma once

#include <fmt/core.h>

#include <concepts>
#include <string>
#include <string_view>

#include "profile/reports/whole_file.hpp"

namespace weft::mpirun {

/// In quotes, with U+FFFD for whatever is not UTF-8. It has no "<", so it can stand in a page.
std::string json_string(std::string_view text);

/// Puts in the commas. The caller keeps keys and values in turn.
class JsonStream {
 public:
  explicit JsonStream(WholeFile& file) : file_(file) {}

  /// A key is the format's own word, or else has been through `json_string`.
  JsonStream& key(std::string_view name);

  void value(std::string_view text) { literal(json_string(text)); }
  void value(std::integral auto number) { literal(fmt::format("{}", number)); }
  /// To the nanosecond, if it is a time.
  void value(double number);
  void literal(std::string_view json);

  void field(std::string_view name, const auto& content) { key(name).value(content); }

  void object(const auto& fill) { nest("{", fill, "}"); }
  void array(const auto& fill) { nest("[", fill, "]"); }
  void array_of(const auto& items) {
    array([&] {
      for (const auto& item : items) {
        value(item);
      }
    });
  }
  /// An object for each item, whose fields `fill` gives.
  void objects(const auto& items, const auto& fill) {
    array([&] {
      for (const auto& item : items) {
        object([&] { fill(item); });
      }
    });
  }

  /// The next key or value starts a line.
  JsonStream& on_new_line();

 private:
  void nest(std::string_view opening, const auto& fill, std::string_view closing) {
    literal(opening);
    needs_comma_ = false;
    fill();
    file_.write(closing);
    needs_comma_ = true;
  }

  WholeFile& file_;
  bool needs_comma_ = false;
  bool needs_line_ = false;
};

}  // namespace weft::mpirun
