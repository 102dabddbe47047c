// Pledges that overlap, against a plain list. No address here is ever touched.
#include "runtime/memory/lasting_memory.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <list>
#include <random>

namespace weft {
namespace {

struct Pledged {
  Pledged(std::byte* first, std::size_t length)
      : start(first), size(length), pledge({first, length}, [this] { return holds; }) {}

  std::byte* start;
  std::size_t size;
  bool holds = true;
  bool revoked = false;
  Pledge pledge;
};

TEST(LastingMemory, IsFoundExactlyWhileAPledgeCoversIt) {
  static std::array<std::byte, 1 << 20> arena;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must repeat.
  std::list<Pledged> all;
  int found = 0;
  constexpr int steps = 20000;
  for (int step = 0; step < steps; ++step) {
    // Whole kilobytes make ranges meet at their ends.
    std::byte* const start = arena.data() + random() % 512 * 1024;
    const std::size_t size = (1 + random() % (2 << random() % 8)) * 1024;
    const auto any = std::next(all.begin(), all.empty() ? 0 : random() % all.size());
    const unsigned action = random() % 16;
    if (action < 3 || all.empty()) {
      all.emplace_back(start, size);
    } else if (action < 5 || all.size() > 100) {
      all.erase(any);
    } else if (action == 5) {
      any->holds = !any->holds;
    } else if (action == 6 && size >= shortest_lasting_memory && size < 16384) {
      revoke_pledges({start, size});
      for (Pledged& each : all) {
        each.revoked |= each.start < start + size && start < each.start + each.size;
      }
    }
    const auto covers = [&](const Pledged& each) {
      return each.holds && !each.revoked && each.size >= shortest_lasting_memory &&
             each.start <= start && start + size <= each.start + each.size;
    };
    const LastingMemory* const lasting = find_lasting_memory({start, size});
    ASSERT_EQ(lasting != nullptr, std::ranges::any_of(all, covers)) << step;
    found += lasting != nullptr ? 1 : 0;
    ASSERT_TRUE(lasting == nullptr || std::ranges::any_of(all, [&](const Pledged& each) {
                  return covers(each) && each.start == lasting->whole.base &&
                         each.size == lasting->whole.size;
                }));
  }
  EXPECT_GT(found, steps / 10);
  EXPECT_LT(found, steps * 9 / 10);
}

}  // namespace
}  // namespace weft
