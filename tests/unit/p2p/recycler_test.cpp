// How much memory the recycler keeps, as the heap sees it.
#include "p2p/message/recycler.hpp"

#include <gtest/gtest.h>
#include <malloc.h>

#include <vector>

namespace weft {
namespace {

TEST(Recycler, GivesBackOneFloodButKeepsARepeatedOne) {
  constexpr std::size_t size = 200;
  std::vector<void*> blocks(100'000);
  const std::size_t before = mallinfo2().uordblks;
  const auto kept_after_flood = [&] {
    for (void*& block : blocks) {
      block = recycler.take(size);
    }
    for (void* block : blocks) {
      recycler.give_back(block, size);
    }
    return mallinfo2().uordblks - before;
  };
  const std::size_t after_one = kept_after_flood();
  if (after_one == 0) {
    GTEST_SKIP() << "a sanitizer has replaced the heap";
  }
  EXPECT_LT(after_one, blocks.size() * size / 4);
  const std::size_t after_two = kept_after_flood();
  EXPECT_GE(after_two, blocks.size() * size);
  EXPECT_EQ(kept_after_flood(), after_two);
}

}  // namespace
}  // namespace weft
