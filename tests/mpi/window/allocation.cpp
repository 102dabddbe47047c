// MPI_Alloc_mem's shareable memory, from which windows are made too.
#include <sys/mman.h>
#include <unistd.h>

#include <random>

#include "test_window.hpp"

namespace weft::test {
namespace {

struct Block {
  unsigned char* base = nullptr;
  std::size_t size;
  unsigned char mark;

  Block(std::size_t bytes, int number) : size(bytes), mark(1 + number % 255) {
    OK(MPI_Alloc_mem(size, MPI_INFO_NULL, &base));
    std::memset(base, mark, size);
  }

  void check_and_free() const {
    EXPECT_TRUE(base[0] == mark && std::memcmp(base, base + 1, size - 1) == 0);
    OK(MPI_Free_mem(base));
  }
};

TEST(ShareableMemory, BlocksNeverOverlap) {
  std::minstd_rand random(rank() + 1);
  std::vector<Block> blocks;
  for (int step = 0; step < 1500; ++step) {
    if (random() % 5 < 3 || blocks.empty()) {
      blocks.emplace_back(1 + random() % (step % 100 == 0 ? 6 << 20 : 1 << (step % 17)), step);
    } else {
      std::swap(blocks[random() % blocks.size()], blocks.back());
      blocks.back().check_and_free();
      blocks.pop_back();
    }
  }
  for (const Block& block : blocks) {
    block.check_and_free();
  }
}

bool is_resident(const unsigned char* byte) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* start = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(byte) / page * page);
  unsigned char state = 0;
  return mincore(start, page, &state) == 0 && (state & 1U) != 0;
}

TEST(ShareableMemory, AFreedBlockKeepsItsPagesUnlessItIsHuge) {
  for (const int mebibytes : {1, 9, 65}) {
    unsigned char* base = nullptr;
    OK(MPI_Alloc_mem(mebibytes << 20, MPI_INFO_NULL, &base));
    unsigned char* middle = base + (mebibytes << 19);
    *middle = 1;
    EXPECT_TRUE(is_resident(middle));
    OK(MPI_Free_mem(base));
    EXPECT_EQ(is_resident(middle), mebibytes <= 64) << mebibytes;
  }
}

TEST(ShareableMemoryAtScale, ManySmallBlocksTakeFewMappings) {
  constexpr int count = 100'000;
  const int before = mapping_count();
  const TestWindow window(Flavor::dynamic, 0);
  std::vector<Block> blocks;
  std::vector<MPI_Aint> addresses(count);
  for (int index = 0; index < count; ++index) {
    const Block& block = blocks.emplace_back(200, index);
    OK(MPI_Win_attach(window, block.base, block.size));
    OK(MPI_Get_address(block.base, &addresses[index]));
  }
  OK(MPI_Sendrecv_replace(addresses.data(), count, MPI_AINT, previous_rank(), 0, next_rank(), 0,
                          MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  OK(MPI_Win_fence(0, window));
  std::vector<unsigned char> marks(count);
  for (int index = 0; index < count; index += 10) {
    OK(MPI_Get(&marks[index], 1, MPI_BYTE, next_rank(), addresses[index], 1, MPI_BYTE, window));
  }
  OK(MPI_Win_fence(0, window));
  EXPECT_LT(mapping_count(), before + 100);
  for (int index = 0; index < count; ++index) {
    EXPECT_EQ(marks[index], index % 10 == 0 ? blocks[index].mark : 0);
    OK(MPI_Win_detach(window, blocks[index].base));
    blocks[index].check_and_free();
  }
}

}  // namespace
}  // namespace weft::test
