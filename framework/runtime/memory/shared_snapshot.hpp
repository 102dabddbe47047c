// A copy of some shared mappings, which a forked child puts in their place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>
#include <weft/descriptor.hpp>

namespace weft {

/// It copies only the pages that have been touched, and takes no addresses for the others. If
/// there are none for a copy either, the child reads the file, and the parent's destructor waits.
class Snapshot {
 public:
  /// Whole pages of a file, and where they are mapped.
  struct Part {
    std::byte* base;
    std::uint64_t size;
    std::uint64_t offset;
  };

  /// With a `file` of -1, every page counts as touched.
  Snapshot(int file, std::span<const Part> mappings);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

  /// Replaces the mappings with private memory that holds the copy.
  void install();

 private:
  void find_touched(const Part& mapping);
  bool read_part(const Part& part, std::byte* to) const;
  bool make_copy();
  void move_copy_into_place();

  int file_;
  std::vector<Part> mappings_;
  std::vector<Part> touched_;
  /// The touched parts, one after another.
  std::span<std::byte> copy_;
  /// A pipe that the child keeps open for as long as it reads the file.
  Descriptor child_is_done_;
  Descriptor child_is_reading_;
  /// Why the child cannot have a copy, or 0.
  int error_ = 0;
};

}  // namespace weft
