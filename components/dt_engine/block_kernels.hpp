// Loops over blocks, specialised on the block's size. `Width` is the bytes in a vector register.
// Everything here is either inlined or a template of `Width`, so no code is shared between files.
#pragma once

#include "blocks.hpp"
#include "kernels.hpp"

namespace weft::dt {

template <Direction Way, class Block>
[[gnu::always_inline]] inline void move_block(Address place, Address packed, Count size) {
  Block::copy(Way == packing ? packed : place, Way == packing ? place : packed, size);
}

/// Short blocks are copied several to a turn of their loop.
template <class Block>
inline constexpr bool is_short = false;
template <Count Size>
inline constexpr bool is_short<ExactBlock<Size>> = true;
template <Count Size>
inline constexpr bool is_short<ShortBlock<Size>> = true;
template <>
inline constexpr bool is_short<FewUnitsBlock<3>> = true;

/// Has the compiler treat a value as unknown.
[[gnu::always_inline]] inline Address concealed(Address value) {
  const volatile Address copy = value;
  return copy;
}

/// The distances from a block to itself and the next three. A compiler that could see how they are
/// related would step one address along, and that chain allows only one block in each cycle.
struct Lanes {
  static constexpr Count count = 4;

  [[gnu::always_inline]] explicit Lanes(Address stride)
      : distances{0, concealed(stride), concealed(2 * stride), concealed(3 * stride)},
        turn(concealed(count * stride)) {}

  Address distances[count];
  Address turn;
};

/// Lines that lie a multiple of 256 bytes apart share a few sets of the first-level cache. If
/// `count` of them are more than those hold, this is the sets' period, and otherwise 0.
[[gnu::always_inline]] inline Count crowding(Count stride, Count count) {
  constexpr Count cache_size = 32 << 10;
  const Count period = (stride | 4096) & -(stride | 4096);
  return period >= 256 && count > cache_size >> __builtin_ctzll(period) ? period : 0;
}

/// Waiting stores fetch their lines early, and in a crowded set push out one another's before any
/// is written. Stores to the stack take up room in their queue, so that fewer wait at a time.
template <class Block, Count Spacers>
[[gnu::always_inline]] inline void copy_paced(Address to, Count to_stride, Address from,
                                              Count from_stride, Count size, Count count) {
  [[maybe_unused]] volatile Count spacer = 0;
  for (; count > 0; --count, to += to_stride, from += from_stride) {
    Block::copy(to, from, size);
#pragma GCC unroll 8
    for (Count index = 0; index != Spacers; ++index) {
      spacer = 0;
    }
  }
}

template <class Block>
[[gnu::always_inline]] inline void copy_into_crowd(Count period, Address to, Count to_stride,
                                                   Address from, Count from_stride, Count size,
                                                   Count count) {
  if (period >= 2048 && size < 512) {
    copy_paced<Block, 7>(to, to_stride, from, from_stride, size, count);
  } else if (period >= 512 && size <= 16) {
    copy_paced<Block, 1>(to, to_stride, from, from_stride, size, count);
  } else {
    copy_paced<Block, 0>(to, to_stride, from, from_stride, size, count);
  }
}

/// As `with_block_of`, for `count` blocks.
template <Count Width, class Body>
[[gnu::always_inline]] inline void with_blocks_of(Count size, Count count, Body body) {
  constexpr Count surely_cached = 8 << 10;
  if (size <= 32 || size > 256 || size * count <= surely_cached) {
    with_block_of<Width>(size, body);
  } else if (size <= 48) {
    body(FewUnitsBlock<3>{}, size);
  } else if (size <= 64) {
    body(FewUnitsBlock<4>{}, size);
  } else if (size <= 80) {
    body(FewUnitsBlock<5>{}, size);
  } else {
    body(NarrowBlock{}, size);
  }
}

template <Count Width>
void copy_strided(Address to, Count to_stride, Address from, Count from_stride, Count block_size,
                  Count count) {
  with_blocks_of<Width>(
      block_size, count, [=]<class Block>(Block, Count size) __attribute__((always_inline)) {
        if (const Count period = crowding(to_stride, count); period != 0) {
          copy_into_crowd<Block>(period, to, to_stride, from, from_stride, size, count);
          return;
        }
#pragma GCC unroll 4
        for (Count index = 0; index < count; ++index) {
          Block::copy(to + index * to_stride, from + index * from_stride, size);
        }
      });
}

template <Direction Way, class Block>
[[gnu::always_inline]] inline void move_row(Address place, Count stride, Address packed, Count size,
                                            Count count) {
  const Address end = packed + count * size;
  if (is_short<Block> && count >= 2 * Lanes::count) {
    const Lanes lanes(stride);
#pragma GCC unroll 2
    for (Count turns = count / Lanes::count; turns > 0; --turns) {
#pragma GCC unroll 4
      for (Count lane = 0; lane < Lanes::count; ++lane) {
        move_block<Way, Block>(place + lanes.distances[lane], packed + lane * size, size);
      }
      place += lanes.turn;
      packed += Lanes::count * size;
    }
  }
  for (; packed != end; place += stride, packed += size) {
    move_block<Way, Block>(place, packed, size);
  }
}

template <Count Width, Direction Way>
void move_grid(const Grid& grid, Address packed) {
  const Count count = grid.count;
  const Count stride = grid.stride;
  with_blocks_of<Width>(
      grid.size,
      count * grid.rows, [&]<class Block>(Block, Count size) __attribute__((always_inline)) {
        const Count period = crowding(stride, count);
        Address row = grid.base;
        for (Count left = grid.rows; left > 0; --left) {
          if (period == 0) {
            move_row<Way, Block>(row, stride, packed, size, count);
          } else if (Way == packing) {
            copy_paced<Block, 0>(packed, size, row, stride, size, count);
          } else {
            copy_into_crowd<Block>(period, row, stride, packed, size, size, count);
          }
          row += grid.row_stride;
          packed += count * size;
        }
      });
}

template <Count Width, Direction Way>
void move_indexed(const Places& places, Count block_size, Address packed, Count packed_stride) {
  const Address base = places.base;
  const std::int32_t* next = places.displacements;
  const std::int32_t* const end = next + places.count;
  with_blocks_of<Width>(
      block_size, places.count, [&]<class Block>(Block, Count size) __attribute__((always_inline)) {
        constexpr Count step = is_short<Block> ? 4 : 1;
        for (; step > 1 && end - next >= step; next += step, packed += step * packed_stride) {
#pragma GCC unroll 4
          for (Count index = 0; index < step; ++index) {
            move_block<Way, Block>(base + next[index], packed + index * packed_stride, size);
          }
        }
        for (; next != end; ++next, packed += packed_stride) {
          move_block<Way, Block>(base + *next, packed, size);
        }
      });
}

template <class Block, Direction Way>
void move_runs(Address base, const Entry* runs, Count count, Count start, Address packed) {
  packed -= start;
  for (const Entry* run = runs; run != runs + count; ++run) {
    const Count end = run->end;
    move_block<Way, Block>(base + run->displacement, packed + start, end - start);
    start = end;
  }
}

/// The kernels that every instruction set has.
template <Count Width, class RunBlock = AnyBlock<Width>>
consteval Kernels block_kernels() {
  return {.copy_strided = copy_strided<Width>,
          .move_grid = {move_grid<Width, packing>, move_grid<Width, unpacking>},
          .move_indexed = {move_indexed<Width, packing>, move_indexed<Width, unpacking>},
          .move_runs = {move_runs<RunBlock, packing>, move_runs<RunBlock, unpacking>}};
}

/// Those, and the ones of a set that has masks and wider vectors than portable code.
template <Count Width, class RunBlock = AnyBlock<Width>>
consteval Kernels vector_kernels(PermutingKernel pack, PermutingKernel unpack) {
  Kernels set = block_kernels<Width, RunBlock>();
  set.move_permuted[packing] = pack;
  set.move_permuted[unpacking] = unpack;
  set.reduction = reductions::find_vector_kernel<Width>;
  return set;
}

}  // namespace weft::dt
