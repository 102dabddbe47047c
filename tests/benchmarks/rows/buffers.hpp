// The data that rows send and check. A vector's memory comes from malloc, as an application's does.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "row.hpp"

namespace bench {

using Words = std::vector<long>;

inline int words_in(int bytes) {
  return bytes / static_cast<int>(sizeof(long));
}

/// Words that differ from each other, and from those of any other owner.
inline Words words_of(int owner, std::size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), (owner + 1L) << 32);
  return words;
}

template <class Values, class Value>
bool all_equal(const Values& values, Value expected) {
  return std::ranges::all_of(values, [&](Value value) { return value == expected; });
}

// "Fresh" rows write their data before each step and read it after, as a real program does, so
// caches cannot flatter them. These two stay out of line, to be the same code in every build.

[[gnu::noinline, gnu::aligned(64)]] inline void write_fresh(std::span<long> words, long value) {
#pragma GCC unroll 4
  for (long& word : words) {
    word = value;
  }
}

[[gnu::noinline, gnu::aligned(64)]] inline void read_fresh(std::span<const long> words,
                                                           long expected) {
  long difference = 0;
#pragma GCC unroll 4
  for (const long word : words) {
    difference |= word ^ expected;
  }
  require(difference == 0, "freshly written data");
}

}  // namespace bench
