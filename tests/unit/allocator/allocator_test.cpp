// The allocator of shareable memory and its list of free ranges, against simple models.
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <random>
#include <span>
#include <vector>
#include <weft/error.hpp>

#include "runtime/memory/free_ranges.hpp"
#include "runtime/memory/segment.hpp"
#include "runtime/memory/shared_memory.hpp"

namespace weft {
namespace {

class Seeded : public testing::TestWithParam<int> {
 protected:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  template <class Map>
  auto any_of(Map& map) {
    return std::next(map.begin(), below(map.size()));
  }

 private:
  std::mt19937_64 random_{static_cast<std::uint64_t>(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(Allocator, Seeded, testing::Range(1, 5));

/// The model has a flag for each unit. These are its free runs, by start.
std::map<std::uint64_t, std::uint64_t> free_runs(const std::vector<char>& taken) {
  std::map<std::uint64_t, std::uint64_t> runs;
  for (auto next = taken.begin(); (next = std::find(next, taken.end(), 0)) != taken.end();) {
    const auto end = std::find(next, taken.end(), 1);
    runs[next - taken.begin()] = end - next;
    next = end;
  }
  return runs;
}

TEST_P(Seeded, FreeRangesGiveTheSmallestThatFitsAndMergeWhatComesBack) {
  constexpr std::uint64_t space = 1024;
  FreeRanges ranges;
  ranges.give(0, space);
  std::vector<char> taken(space);
  std::map<std::uint64_t, std::uint64_t> held;
  int refusals = 0;
  for (int step = 0; step < 3000; ++step) {
    if (!held.empty() && below(5) < 2) {
      const auto [start, size] = *any_of(held);
      ranges.give(start, size);
      std::fill_n(&taken[start], size, 0);
      held.erase(start);
      continue;
    }
    const std::uint64_t size = 1 + below(60);
    const std::uint64_t alignment = below(2) == 0 ? 1 : 1U << below(6);
    const auto runs = free_runs(taken);
    // A run of this length has room wherever it starts.
    std::optional<std::uint64_t> smallest_sure;
    for (const auto& [start, length] : runs) {
      if (length >= size + alignment - 1) {
        smallest_sure = std::min(length, smallest_sure.value_or(space));
      }
    }
    const std::optional<std::uint64_t> start = ranges.take(size, alignment);
    if (!start) {
      ASSERT_FALSE(smallest_sure) << "step " << step;
      ++refusals;
      continue;
    }
    ASSERT_EQ(*start % alignment, 0);
    ASSERT_LE(*start + size, space);
    ASSERT_EQ(std::ranges::count(std::span(taken).subspan(*start, size), 1), 0) << "step " << step;
    ASSERT_LE(std::prev(runs.upper_bound(*start))->second, smallest_sure.value_or(space));
    std::fill_n(&taken[*start], size, 1);
    held[*start] = size;
  }
  EXPECT_GT(refusals, 0);
  for (const auto& [start, size] : held) {
    ranges.give(start, size);
  }
  EXPECT_EQ(ranges.take(space, 1), 0);
}

/// A block is filled with one value, which is not 0.
struct Block {
  std::size_t size;
  char fill;
};

bool is_all(const char* bytes, std::size_t size, char value) {
  return bytes[0] == value && std::equal(bytes + 1, bytes + size, bytes);
}

/// Reads the block as a peer would find it: in the file, at the place that `locate` gives.
void expect_intact(char* memory, Block block) {
  const weft_shared shared = locate_shareable(memory, block.size).value();
  EXPECT_EQ(own_address(shared), memory);
  std::vector<char> in_file(block.size);
  ASSERT_EQ(pread(shared.descriptor, in_file.data(), block.size, shared.offset), block.size);
  EXPECT_TRUE(is_all(in_file.data(), block.size, block.fill));
}

TEST_P(Seeded, BlocksAreZeroedAlignedApartAndInTheFile) {
  std::map<char*, Block> live;
  const auto free_one = [&] {
    const auto [memory, block] = *any_of(live);
    expect_intact(memory, block);
    EXPECT_FALSE(free_shareable(memory + 1));
    EXPECT_TRUE(free_shareable(memory));
    EXPECT_FALSE(free_shareable(memory));
    live.erase(memory);
  };
  for (int step = 0; step < 600; ++step) {
    // It fills up and drains in turn, so that chunks come and go.
    if (!live.empty() && below(4) < (step / 100 % 2 == 0 ? 1 : 3)) {
      free_one();
      continue;
    }
    const Block block{1 + below(std::uint64_t{2} << below(23)), static_cast<char>(1 + step % 100)};
    const std::size_t alignment = std::size_t{1} << below(below(8) == 0 ? 22 : 8);
    auto* memory = static_cast<char*>(
        allocate_shareable(block.size, alignment, below(2) == 0 ? AtFork::shared : AtFork::copied));
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(memory) % std::max<std::size_t>(alignment, 64), 0);
    ASSERT_TRUE(is_all(memory, block.size, 0)) << "step " << step;
    std::fill_n(memory, block.size, block.fill);
    ASSERT_TRUE(live.emplace(memory, block).second);
  }
  while (!live.empty()) {
    free_one();
  }
}

/// The bytes of the segment that have pages.
std::int64_t resident_bytes() {
  void* probe = allocate_shareable(1, 1, AtFork::shared);
  struct stat facts {};
  EXPECT_EQ(fstat(locate_shareable(probe, 1).value().descriptor, &facts), 0);
  free_shareable(probe);
  return facts.st_blocks * 512;
}

TEST_P(Seeded, ProgramsBlocksAreAlignedApartAndFreedOnlyOnce) {
  std::map<char*, Block> live;
  const auto free_one = [&] {
    const auto [memory, block] = *any_of(live);
    expect_intact(memory, block);
    EXPECT_FALSE(block.size > 64 && free_for_program(memory + 64));
    EXPECT_TRUE(free_for_program(memory));
    EXPECT_FALSE(free_for_program(memory));
    live.erase(memory);
  };
  for (int step = 0; step < 3000; ++step) {
    if (!live.empty() && below(4) < (step / 500 % 2 == 0 ? 1 : 3)) {
      free_one();
      continue;
    }
    const Block block{1 + below(std::uint64_t{2} << below(step % 4 == 0 ? 23 : 13)),
                      static_cast<char>(1 + step % 100)};
    const std::size_t alignment = std::size_t{1} << below(below(8) == 0 ? 24 : 8);
    auto* memory = static_cast<char*>(allocate_for_program(block.size, alignment));
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(memory) % std::max<std::size_t>(alignment, 64), 0);
    std::fill_n(memory, block.size, block.fill);
    ASSERT_TRUE(live.emplace(memory, block).second);
  }
  while (!live.empty()) {
    free_one();
  }
}

/// Every other block goes first, so that there are many holes before they merge.
TEST(Allocator, KeepsABoundedAmountOfWhatAProgramFrees) {
  constexpr std::int64_t mebibyte = 1 << 20;
  for (const std::int64_t size : {std::int64_t{1000}, 64 * std::int64_t{1024}, 20 * mebibyte}) {
    std::vector<void*> blocks(160 * mebibyte / size);
    for (void*& block : blocks) {
      block = std::memset(allocate_for_program(size, 1), 1, size);
    }
    ASSERT_GE(resident_bytes(), 150 * mebibyte);
    for (const std::size_t first : {0, 1}) {
      for (std::size_t index = first; index < blocks.size(); index += 2) {
        ASSERT_TRUE(free_for_program(blocks[index]));
      }
      EXPECT_TRUE(size < 4096 || resident_bytes() <= (80 + 64 + 8) * mebibyte) << size;
    }
    EXPECT_LE(resident_bytes(), (64 + 8) * mebibyte) << size;
  }
  auto* zeroed = static_cast<char*>(allocate_shareable(16 * mebibyte, 1, AtFork::copied));
  EXPECT_TRUE(is_all(zeroed, 16 * mebibyte, 0));
  EXPECT_TRUE(free_shareable(zeroed));
}

TEST(Allocator, RefusesMoreThanTheMachineHasAndGoesOn) {
  try {
    allocate_shareable(memory_capacity() + 1, 1, AtFork::shared);
    ADD_FAILURE() << "it was allocated";
  } catch (const Error& error) {
    EXPECT_EQ(error.error_class(), WEFT_ERR_NO_MEM);
  }
  EXPECT_TRUE(free_shareable(allocate_shareable(1, 1, AtFork::shared)));
}

TEST(Allocator, KnowsNothingOfOtherMemory) {
  int local = 0;
  EXPECT_FALSE(locate_shareable(&local, sizeof local));
  EXPECT_FALSE(free_shareable(&local));
  EXPECT_FALSE(free_for_program(&local));
}

}  // namespace
}  // namespace weft
