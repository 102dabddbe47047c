// Loops over blocks, specialised on the block's size. `Width` is the bytes in a vector register.
// Everything here is either inlined or a template of `Width`, so no code is shared between files.
#pragma once

#include <cstring>
#include <weft/reductions.hpp>

#include "kernels.hpp"

namespace weft::dt {

template <Count Size>
[[gnu::always_inline]] inline void copy_bytes(Address to, Address from) {
  // A plain memcpy of 32 bytes may be split in two; a vector is not.
  typename reductions::VectorOf<char, Size>::Type bytes;
  std::memcpy(&bytes, reinterpret_cast<const void*>(from), Size);
  std::memcpy(reinterpret_cast<void*>(to), &bytes, Size);
}

/// Ways to copy one block. None touches a byte outside it.
template <Count Size>
struct ExactBlock {
  [[gnu::always_inline]] static void copy(Address to, Address from, Count /*size*/) {
    copy_bytes<Size>(to, from);
  }
};

/// From `Size` to twice as many bytes, as two copies that may overlap.
template <Count Size>
struct ShortBlock {
  [[gnu::always_inline]] static void copy(Address to, Address from, Count size) {
    copy_bytes<Size>(to, from);
    copy_bytes<Size>(to + size - Size, from + size - Size);
  }
};

/// More than two vectors. All stores but the first and the last are aligned.
template <Count Width>
struct LongBlock {
  [[gnu::always_inline]] static void copy(Address to, Address from, Count size) {
    copy_bytes<Width>(to, from);
    for (Count done = Width - to % Width; done < size - Width; done += Width) {
      copy_bytes<Width>(to + done, from + done);
    }
    copy_bytes<Width>(to + size - Width, from + size - Width);
  }
};

struct LibraryBlock {
  [[gnu::always_inline]] static void copy(Address to, Address from, Count size) {
    std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<const void*>(from), size);
  }
};

/// Calls `body` with the best way to copy blocks of `size` bytes, which is at least `Size`.
template <Count Width, Count Size = 1, class Body>
[[gnu::always_inline]] inline void with_block_of(Count size, Body body) {
  if constexpr (Size <= Width) {
    if (size == Size) {
      body(ExactBlock<Size>{});
    } else if (Size == 1 || size > 2 * Size || (size == 2 * Size && Size < Width)) {
      with_block_of<Width, 2 * Size>(size, body);
    } else {
      body(ShortBlock<Size>{});
    }
  } else if (size <= 32 * Width) {
    body(LongBlock<Width>{});
  } else {
    body(LibraryBlock{});
  }
}

template <Direction Way, class Block>
[[gnu::always_inline]] inline void move_block(Address place, Address packed, Count size) {
  Block::copy(Way == packing ? packed : place, Way == packing ? place : packed, size);
}

template <Count Width>
void copy_strided(Address to, Count to_stride, Address from, Count from_stride, Count size,
                  Count count) {
  with_block_of<Width>(size, [=]<class Block>(Block) mutable {
#pragma GCC unroll 4
    for (; count > 0; --count) {
      Block::copy(to, from, size);
      to += to_stride;
      from += from_stride;
    }
  });
}

template <Count Width, Direction Way>
void move_indexed(const Places& places, Count size, Address packed, Count packed_stride) {
  with_block_of<Width>(size, [=]<class Block>(Block) mutable {
#pragma GCC unroll 4
    for (Count index = 0; index < places.count; ++index) {
      move_block<Way, Block>(places.base + places.displacements[index], packed, size);
      packed += packed_stride;
    }
  });
}

/// A block of any size.
template <Count Width>
struct AnyBlock {
  [[gnu::always_inline]] static void copy(Address to, Address from, Count size) {
    if (size > 2 * Width) {
      LibraryBlock::copy(to, from, size);
    } else if (Width > 16 && size > 32) {
      ShortBlock<Width>::copy(to, from, size);
    } else if (size > 16) {
      ShortBlock<16>::copy(to, from, size);
    } else if (size >= 8) {
      ShortBlock<8>::copy(to, from, size);
    } else if (size >= 4) {
      ShortBlock<4>::copy(to, from, size);
    } else {
      copy_bytes<1>(to + size / 2, from + size / 2);
      ShortBlock<1>::copy(to, from, size);
    }
  }
};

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
