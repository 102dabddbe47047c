// Every way that bytes are copied: all small sizes, the sizes round each limit, all alignments.
#include <cstring>

#include "messages.hpp"
#include "support/sandbox.hpp"

namespace weft::test {
namespace {

constexpr int guard = 128;

/// The bytes round the received ones must stay as they were.
void expect_exact_copy(const Bytes& source, unsigned char* room, int size, int from, int to) {
  std::memset(room, 0xEE, size + 2 * guard);
  OK(MPI_Sendrecv(&source[from], size, MPI_BYTE, right(), 0, room + to, size, MPI_BYTE, left(), 0,
                  MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  static const Bytes untouched(2 * guard, 0xEE);
  ASSERT_TRUE(std::memcmp(room + to, &source[from], size) == 0 &&
              std::memcmp(room, untouched.data(), to) == 0 &&
              std::memcmp(room + to + size, untouched.data(), 2 * guard - to) == 0)
      << size << " bytes from offset " << from << " to offset " << to;
}

TEST(Copies, OfEverySmallSizeAtEveryAlignment) {
  const Bytes source = pattern(1200, 3);
  Bytes room(1100 + 2 * guard);
  for (int size = 0; size <= 1100; ++size) {
    for (int to = size < 130 ? 0 : size % 8; to < 64; to += size < 130 ? 1 : 8) {
      expect_exact_copy(source, room.data(), size, (to * 5 + size) % 64, 32 + to);
    }
  }
}

TEST(Copies, RoundEveryPowerOfTwoIntoPrivateAndShareableMemory) {
  constexpr int largest = 1 << 21;
  const Bytes source = pattern(largest + guard, 5);
  Bytes heap(largest + 3 * guard);
  unsigned char* shareable = nullptr;
  OK(MPI_Alloc_mem(heap.size(), MPI_INFO_NULL, &shareable));
  for (int limit = 2048; limit <= largest; limit *= 2) {
    for (const int step : {-33, -25, -24, -17, -16, -1, 0, 1, 33}) {
      expect_exact_copy(source, heap.data(), limit + step, step & 15, 64 + step % 7);
      expect_exact_copy(source, shareable, limit + step, step & 3, 64 + step % 5);
    }
  }
  OK(MPI_Free_mem(shareable));
}

TEST(Refused, SingleCopyOnOneRankAndThenOnBoth) {
  pass_round(8 << 20, 1);
  if (rank() == 0) {
    refuse_single_copy();
  }
  pass_round(8 << 20, 2);
  refuse_single_copy();
  pass_round(8 << 20, 3);
}

TEST(Huge, MessagesPassTwoGibibytes) {
  constexpr MPI_Count count = (MPI_Count{1} << 28) + 1;
  std::vector<double> values(count, rank());
  values.back() = -rank();
  MPI_Status status;
  OK(MPI_Sendrecv_replace_c(values.data(), count, MPI_DOUBLE, right(), 0, left(), 0, MPI_COMM_WORLD,
                            &status));
  EXPECT_EQ(count_of(status), MPI_UNDEFINED);
  EXPECT_EQ(std::count(values.data(), &values.back(), left()), count - 1);
  EXPECT_EQ(values.back(), -left());
}

}  // namespace
}  // namespace weft::test
