// An open file, and the system calls on it.
#pragma once

#include <weft/io.h>

#include <span>
#include <string>
#include <weft/descriptor.hpp>

struct weft_io_file {};

namespace weft::posix {

using Bytes = std::span<std::byte>;

struct Settings {
  std::int64_t window = 0;
  std::int64_t small_piece = 0;
  int aggregators = 0;
};

inline constinit Settings settings;

/// Throws the error class that goes with `errno`.
[[noreturn]] void fail_with_file(const char* doing, const std::string& path);

struct File : weft_io_file {
  /// Returns the bytes read, which are fewer only at the end of the file.
  std::int64_t read(std::int64_t offset, Bytes data) const;
  void write(std::int64_t offset, Bytes data) const;

  weft_communicator* communicator = nullptr;
  std::string path;
  Descriptor descriptor;
};

/// Keeps other ranks' atomic accesses off a range of a file.
class RangeLock {
 public:
  enum class Purpose { reading, writing };

  RangeLock(const File& file, Purpose purpose, std::int64_t begin, std::int64_t end);
  RangeLock(const RangeLock&) = delete;
  ~RangeLock();

 private:
  bool apply(short type) const;

  const File& file_;
  std::int64_t begin_;
  std::int64_t end_;
};

}  // namespace weft::posix
