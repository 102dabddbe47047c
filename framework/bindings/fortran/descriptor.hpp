// Where the elements of a buffer of mpi_f08 lie.
#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <span>

namespace weft::fortran {

inline constexpr int highest_rank = 15;

/// How gfortran passes an argument of assumed rank. Intel's compiler has `base` in the same place,
/// and never leaves `version` 0 for an array that exists; `Shape` reads both.
struct Descriptor {
  struct Dimension {
    std::ptrdiff_t stride;
    std::ptrdiff_t lower;
    std::ptrdiff_t upper;
  };

  /// Whether `base` serves as the buffer however far a call reaches. Any descriptor may be asked,
  /// even a meaningless one.
  bool is_plain() const {
    const bool is_row = rank == 1 && dimensions[0].stride == 1 && span <= element_size;
    return base != nullptr && ((version == 0 && (rank == 0 || is_row)) || is_contiguous());
  }
  bool is_contiguous() const;

  char* base;
  std::ptrdiff_t offset;
  std::ptrdiff_t element_size;
  int version;
  signed char rank;
  signed char type;
  short attribute;
  std::ptrdiff_t span;
  Dimension dimensions[highest_rank];  ///< Only the first `rank` are there.
};

class Shape {
 public:
  struct Dimension {
    std::ptrdiff_t length;
    std::ptrdiff_t stride;  ///< In bytes.
  };

  explicit Shape(const Descriptor& array);

  std::span<const Dimension> dimensions() const { return std::span(dimensions_).first(rank_); }
  std::ptrdiff_t elements() const;
  std::ptrdiff_t elements_within(MPI_Count reach) const;
  /// The bytes from `base` to an element, counted in array element order.
  std::ptrdiff_t place_of(std::ptrdiff_t element) const;
  /// How many of the first elements lie at equal distances.
  std::ptrdiff_t evenly_spaced() const;
  /// Whether `base` serves as the buffer of a call with this reach.
  bool has_no_gap_within(MPI_Count reach) const;

  char* base;
  std::ptrdiff_t element_size = 0;

 private:
  std::size_t rank_ = 0;
  std::array<Dimension, highest_rank> dimensions_;
};

}  // namespace weft::fortran
