// JSON that is written as it is made, since a large job's would not fit in memory as a tree.
#include "profile/reports/json_text.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace weft::mpirun {

std::string json_string(std::string_view text) {
  std::string safe;
  for (const char letter :
       nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace)) {
    safe += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  }
  return safe;
}

JsonStream& JsonStream::key(std::string_view name) {
  literal(name.starts_with('"') ? fmt::format("{}:", name) : fmt::format("\"{}\":", name));
  needs_comma_ = false;
  return *this;
}

void JsonStream::value(double number) {
  literal(fmt::format("{}", std::isfinite(number * 1e9) ? std::round(number * 1e9) / 1e9 : 0));
}

void JsonStream::literal(std::string_view json) {
  if (std::exchange(needs_comma_, true)) {
    file_.write(",");
  }
  if (std::exchange(needs_line_, false)) {
    file_.write("\n");
  }
  file_.write(json);
}

JsonStream& JsonStream::on_new_line() {
  needs_line_ = true;
  return *this;
}

}  // namespace weft::mpirun
