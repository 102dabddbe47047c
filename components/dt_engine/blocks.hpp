// Ways to copy one block. None touches a byte outside it. `Width` is the bytes in a vector
// register. Everything here is inlined, so no code is shared between files.
#pragma once

#include <cstring>
#include <weft/reductions.hpp>

#include "plan.hpp"

namespace weft::dt {

template <Count Size>
[[gnu::always_inline]] inline void copy_bytes(Address to, Address from) {
  // A plain memcpy of 32 bytes may be split in two; a vector is not.
  typename reductions::VectorOf<char, Size>::Type bytes;
  std::memcpy(&bytes, reinterpret_cast<const void*>(from), Size);
  std::memcpy(reinterpret_cast<void*>(to), &bytes, Size);
}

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

/// From 16 bytes on, in units of 16. Those seldom straddle a cache line, which makes them faster
/// than wider ones when the lines have to be fetched.
struct NarrowBlock {
  [[gnu::always_inline]] static void copy(Address to, Address from, Count size) {
    Count done = 0;
    for (; size - done > 64; done += 64) {
#pragma GCC unroll 4
      for (Count unit = 0; unit < 64; unit += 16) {
        copy_bytes<16>(to + done + unit, from + done + unit);
      }
    }
#pragma GCC unroll 3
    for (Count unit = 0; unit < 48; unit += 16) {
      if (done + unit + 16 < size) {
        copy_bytes<16>(to + done + unit, from + done + unit);
      }
    }
    copy_bytes<16>(to + size - 16, from + size - 16);
  }
};

/// The same, for a block that takes just so many units.
template <Count Units>
struct FewUnitsBlock {
  [[gnu::always_inline]] static void copy(Address to, Address from, Count size) {
#pragma GCC unroll 4
    for (Count unit = 0; unit < Units - 1; ++unit) {
      copy_bytes<16>(to + 16 * unit, from + 16 * unit);
    }
    copy_bytes<16>(to + size - 16, from + size - 16);
  }
};

struct LibraryBlock {
  [[gnu::always_inline]] static void copy(Address to, Address from, Count size) {
    std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<const void*>(from), size);
  }
};

/// Calls `body` with the best way to copy blocks of `size` bytes, which is at least `Size`, and
/// with that size, as a constant where it is one.
template <Count Width, Count Size = 1, class Body>
[[gnu::always_inline]] inline void with_block_of(Count size, Body body) {
  if constexpr (Size <= Width) {
    if (size == Size) {
      body(ExactBlock<Size>{}, Size);
    } else if (Size == 1 || size > 2 * Size || (size == 2 * Size && Size < Width)) {
      with_block_of<Width, 2 * Size>(size, body);
    } else {
      body(ShortBlock<Size>{}, size);
    }
  } else if (size <= 32 * Width) {
    body(LongBlock<Width>{}, size);
  } else {
    body(LibraryBlock{}, size);
  }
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

}  // namespace weft::dt
