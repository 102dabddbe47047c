// Memory that holds the bytes of a buffer and no more, against a page that may not be touched.
#pragma once

#include "types.hpp"

namespace weft::test {

class Arena {
 public:
  /// Holds the bytes at `places` from `base()`, filled from the seed. An odd seed puts the guard
  /// page right after the last of them, and an even one right before the first.
  Arena(Counts places, unsigned seed);
  /// Adjacent bytes.
  Arena(MPI_Count size, unsigned seed);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  unsigned char* base() const { return first_ - lowest_; }
  MPI_Count size() const { return std::ssize(places_); }
  bool overlapping() const;
  /// The packed form.
  Bytes gather() const;
  /// Whether the packed form starts with `bytes`, and all else is as it was at first.
  bool holds_only(const Bytes& bytes) const;

 private:
  Counts places_;
  MPI_Count lowest_ = 0;
  Bytes original_;
  std::size_t mapped_size_;
  unsigned char* mapped_;
  unsigned char* first_;
};

}  // namespace weft::test
