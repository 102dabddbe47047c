// The hints that count only when a file is made: its permissions and its stripes.
#pragma once

#include <weft/services/hints.h>

#include <cstdint>
#include <string>

namespace weft::posix {

class Creation {
 public:
  explicit Creation(const weft_hints* hints);

  /// Returns whether it has made the file. It does not if that exists, if no hint applies, or on a
  /// failure, which opening the file will meet too. It makes system calls.
  bool make(const std::string& path);
  /// Once every rank has the file open. Returns its permissions if the hint has set them, or -1.
  std::int64_t settle_permissions(int descriptor) const;

 private:
  int permissions_ = -1;
  std::int64_t stripe_size_ = 0;
  std::int64_t stripe_count_ = 0;
  bool made_ = false;
};

}  // namespace weft::posix
