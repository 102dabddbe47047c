// After finalizing, a program may close all descriptors, and open others under the same numbers.
#pragma once

#include <sys/stat.h>

namespace weft {

/// Remembers which file a descriptor stands for.
class FileIdentity {
 public:
  constexpr FileIdentity() = default;
  explicit FileIdentity(int descriptor) {
    if (struct stat facts{}; fstat(descriptor, &facts) == 0) {
      descriptor_ = descriptor;
      device_ = facts.st_dev;
      inode_ = facts.st_ino;
    }
  }

  /// Also true if it stood for none.
  bool still_holds() const { return FileIdentity(descriptor_) == *this; }

 private:
  bool operator==(const FileIdentity&) const = default;

  int descriptor_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

}  // namespace weft
