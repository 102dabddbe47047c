// Writing and reading the small structured messages that processes exchange while they meet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>
#include <weft/error.hpp>

namespace weft {

class WireWriter {
 public:
  template <class T>
  WireWriter& value(const T& item) {
    static_assert(std::has_unique_object_representations_v<T>, "padding would be sent");
    return append(std::as_bytes(std::span(&item, 1)));
  }
  /// Bytes, after their length.
  WireWriter& block(std::span<const std::byte> bytes) {
    return value<std::uint64_t>(bytes.size()).append(bytes);
  }
  WireWriter& text(std::string_view letters) { return block(std::as_bytes(std::span(letters))); }

  std::vector<std::byte> take() { return std::move(bytes_); }

 private:
  [[gnu::noinline]] WireWriter& append(std::span<const std::byte> bytes) {
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    return *this;
  }

  std::vector<std::byte> bytes_;
};

/// Trusts no length: reading past the end throws.
class WireReader {
 public:
  explicit WireReader(std::span<const std::byte> bytes) : rest_(bytes) {}

  template <class T>
  T value() {
    T item;
    std::memcpy(&item, next(sizeof item).data(), sizeof item);
    return item;
  }
  std::span<const std::byte> block() { return next(value<std::uint64_t>()); }
  std::string text() {
    const std::span<const std::byte> letters = block();
    return {reinterpret_cast<const char*>(letters.data()), letters.size()};
  }
  bool at_end() const { return rest_.empty(); }

 private:
  std::span<const std::byte> next(std::uint64_t size) {
    if (size > rest_.size()) {
      fail(WEFT_ERR_OTHER, "a peer's message is cut short; do both sides run the same Weft?");
    }
    const std::span<const std::byte> bytes = rest_.first(size);
    rest_ = rest_.subspan(size);
    return bytes;
  }

  std::span<const std::byte> rest_;
};

}  // namespace weft
