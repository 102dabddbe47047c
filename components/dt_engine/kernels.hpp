// The innermost loops, which exist once for each instruction set. Files that are built for
// different sets must share no code, so this header holds plain data alone.
#pragma once

#include "plan.hpp"

namespace weft::dt {

/// The index of a kernel in a pair of them.
enum Direction { packing, unpacking };

/// Where `count` like things lie: at `displacements` from `base`, or if that is null `stride`
/// apart.
struct Places {
  Address base;
  Count count;
  Count stride;
  const std::int32_t* displacements;
};

/// `rows` rows that lie `row_stride` apart, each of `count` blocks of `size` bytes, `stride` apart.
struct Grid {
  Address base;
  Count size;
  Count count;
  Count stride;
  Count rows = 1;
  Count row_stride = 0;
};

/// The runs of something small that is repeated, such as a struct.
struct Pattern {
  static constexpr Count run_limit = 16;

  struct Run {
    Count displacement;
    Count size;
  };

  Count size = 0;
  Count run_count = 0;
  Run runs[run_limit];
};

/// Moves a pattern at strided places by permuting the bytes of a vector register. Answers for how
/// many places it did, from the first; none where it would not pay.
using PermutingKernel = Count (*)(const Pattern& pattern, const Places& places, Address packed);

struct Kernels {
  /// Copies `count` blocks of `size` bytes.
  void (*copy_strided)(Address to, Count to_stride, Address from, Count from_stride, Count size,
                       Count count);
  /// Moves a grid whose blocks adjoin when packed.
  void (*move_grid[2])(const Grid& grid, Address packed);
  /// Moves blocks of `size` bytes between indexed places and packed ones `packed_stride` apart.
  void (*move_indexed[2])(const Places& places, Count size, Address packed, Count packed_stride);
  /// Moves `count` runs, the first of which starts at the packed offset `start`.
  void (*move_runs[2])(Address base, const Entry* runs, Count count, Count start, Address packed);
  /// Optional.
  PermutingKernel move_permuted[2];
  /// Optional. As the framework's `kernel`.
  weft_kernel (*reduction)(weft_operation_id operation, weft_dt_number number);
};

extern const Kernels portable_kernels;
extern const Kernels avx2_kernels;
extern const Kernels avx512_kernels;

/// The set that `open` chose.
extern const Kernels* kernels;

}  // namespace weft::dt
