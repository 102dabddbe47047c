// What passes between weft_ps and a root: fields of text, each of which ends with a null byte.
#pragma once

#include <fmt/core.h>

#include <charconv>
#include <chrono>
#include <stdexcept>
#include <string>
#include <string_view>

namespace weft::mpirun {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline deadline_in(std::chrono::milliseconds time) {
  return std::chrono::steady_clock::now() + time;
}

template <class... Values>
std::string as_fields(const Values&... values) {
  std::string bytes;
  const auto add = [&](const std::string& text) { bytes.append(text, 0, text.find('\0')) += '\0'; };
  (add(fmt::format("{}", values)), ...);
  return bytes;
}

class BrokenFields : public std::runtime_error {
 public:
  BrokenFields() : std::runtime_error("a message is cut short or garbled") {}
};

/// Throws BrokenFields if the next field is missing, or is not of the kind that is asked for.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }

  std::string text() {
    const std::size_t end = rest_.find('\0');
    if (end == std::string_view::npos) {
      throw BrokenFields();
    }
    std::string field(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return field;
  }

  bool flag() { return text() == "true"; }

  template <class Number = int>
  Number number() {
    const std::string field = text();
    Number value = 0;
    if (std::from_chars(field.data(), field.data() + field.size(), value).ec != std::errc()) {
      throw BrokenFields();
    }
    return value;
  }

 private:
  std::string_view rest_;
};

/// Each is for a stream socket, and returns false if that fails or the deadline comes first.
bool send_all(int socket, std::string_view bytes, Deadline deadline);
/// Adds to `bytes` until the other side has no more to say. Having more than `most` is a failure.
bool receive_all(int socket, std::string& bytes, Deadline deadline, std::size_t most = 1UL << 30U);

}  // namespace weft::mpirun
