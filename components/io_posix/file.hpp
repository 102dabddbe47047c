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

/// The process's limit on the size of a file.
std::uint64_t own_size_limit();

struct File : weft_io_file {
  /// Fails where the system would send SIGXFSZ.
  void require_room(std::uint64_t size, const char* doing) const;
  /// Returns the bytes read, which are fewer only at the end of the file.
  std::int64_t read(std::int64_t offset, Bytes data) const;
  void write(std::int64_t offset, Bytes data) const;

  weft_communicator* communicator = nullptr;
  std::string path;
  Descriptor descriptor;
  /// It is read again whenever it seems to matter.
  mutable std::uint64_t size_limit = own_size_limit();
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
