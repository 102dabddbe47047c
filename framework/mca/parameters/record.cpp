// The record of settings that `mpirun` hands to its ranks: "SOURCE:LINE:PATH:NAME:VALUE," for each
// assignment, after a leading comma. Whatever a shell or a launcher might take for syntax is
// written as %XX.
#include <charconv>
#include <weft/error.hpp>

#include "mca/parameters/sources.hpp"

namespace weft {
namespace {

std::string escaped(std::string_view text) {
  std::string field;
  for (const char letter : text) {
    const bool plain = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                       (letter >= '-' && letter <= '9') || letter == '_';
    field += plain ? std::string(1, letter) : fmt::format("%{:02X}", letter & 0xFF);
  }
  return field;
}

[[noreturn]] void fail_damaged_record() {
  fail(WEFT_ERR_OTHER, "the variable {} is not as mpirun set it; unset it", record_variable);
}

int record_number(std::string_view digits, int base) {
  int number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base);
  if (error != std::errc() || end != digits.end() || number < 0) {
    fail_damaged_record();
  }
  return number;
}

/// Takes one field, and the `end` that follows it, off the front of `rest`.
std::string take_field(std::string_view& rest, char end) {
  const std::size_t size = rest.find(end);
  if (size == std::string_view::npos) {
    fail_damaged_record();
  }
  std::string text;
  for (std::size_t at = 0; at < size; ++at) {
    if (rest[at] == '%') {
      text += static_cast<char>(record_number(rest.substr(at + 1, 2), 16));
      at += 2;
    } else {
      text += rest[at];
    }
  }
  rest.remove_prefix(size + 1);
  return text;
}

}  // namespace

std::string encode_record(const std::vector<Assignment>& assignments) {
  std::string record = ",";
  for (const Assignment& each : assignments) {
    // Ranks read the parameter files themselves, since each host may have its own.
    if (each.source != Source::file && each.source != Source::override_file) {
      // They read variables themselves too, and learn here only which ones were checked.
      const Source source =
          each.source == Source::foreign_variable ? Source::environment : each.source;
      record += fmt::format("{}:{}:{}:{}:{},", static_cast<int>(source), each.line,
                            escaped(each.path), escaped(each.name), escaped(each.value));
    }
  }
  return record;
}

std::vector<Assignment> decode_record(std::string_view record) {
  std::vector<Assignment> assignments;
  take_field(record, ',');
  while (!record.empty()) {
    Assignment& each = assignments.emplace_back();
    const int source = record_number(take_field(record, ':'), 10);
    if (source > static_cast<int>(Source::command_line)) {
      fail_damaged_record();
    }
    each.source = static_cast<Source>(source);
    each.line = record_number(take_field(record, ':'), 10);
    each.path = take_field(record, ':');
    each.name = take_field(record, ':');
    each.value = take_field(record, ',');
    each.checked = true;
  }
  return assignments;
}

}  // namespace weft
