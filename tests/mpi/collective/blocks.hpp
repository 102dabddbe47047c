// Buffers of ints behind several datatypes, which can be filled and compared without MPI.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "support/world.hpp"

namespace weft::test {

/// A committed datatype, and where the ints of an item lie.
class Shape {
 public:
  enum Kind { plain, paired, gapped };

  explicit Shape(Kind kind);
  Shape(const Shape&) = delete;
  Shape& operator=(const Shape&) = delete;
  ~Shape();

  int items(int ints) const { return ints / ints_per_item; }
  /// The place of the n-th int of the packed form.
  int place(int n) const { return n / ints_per_item * extent + places[n % ints_per_item]; }

  MPI_Datatype type = MPI_INT;
  int ints_per_item = 1;
  int extent = 1;  ///< In ints.
  std::array<int, 2> places{0, 1};
};

/// A buffer argument with its counts and displacements. Everything outside the blocks holds a
/// marker, so comparing two of these also finds stray writes.
class Blocks {
 public:
  enum Order { adjacent, backwards_with_gaps };

  /// `lengths` count ints, and are even.
  Blocks(const Shape& shape, std::vector<int> lengths, Order order = adjacent);

  void clear();
  void fill(int block, const std::function<int(int)>& value);
  /// Fails the test at the first difference.
  void expect_equal(const Blocks& expected) const;
  void* data() { return memory_.data(); }

  MPI_Datatype type;
  std::vector<int> counts;
  std::vector<int> displacements;
  std::vector<int> byte_displacements;
  std::vector<MPI_Datatype> types;

 private:
  const Shape& shape_;
  std::vector<int> lengths_;
  std::vector<int> memory_;
};

}  // namespace weft::test
