// Attaching and detaching the memory of a dynamic window.
#include <array>

#include "test_window.hpp"

namespace weft::test {
namespace {

/// Adjacent slices of four ints, none of them attached at first.
class DynamicWindow : public testing::Test {
 protected:
  static constexpr int slices = 200;
  using Slice = std::array<int, 4>;

  DynamicWindow() {
    MPI_Aint own = 0;
    OK(MPI_Get_address(memory.data(), &own));
    OK(MPI_Sendrecv(&own, 1, MPI_AINT, previous_rank(), 0, &start, 1, MPI_AINT, target, 0,
                    MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  }

  void attach(int first, int step = 1) {
    for (int slice = first; slice < slices; slice += step) {
      OK(MPI_Win_attach(window, &memory[slice], sizeof(Slice)));
    }
    window.settle();
  }
  MPI_Aint at(int slice) const { return MPI_Aint_add(start, slice * sizeof(Slice)); }
  int put(int slice, const Slice& values) {
    const int code = MPI_Put(&values, 4, MPI_INT, target, at(slice), 4, MPI_INT, window);
    OK(MPI_Win_flush(target, window));
    return code;
  }

  std::vector<Slice> memory{slices};
  const int target = next_rank();
  MPI_Aint start = 0;
  const TestWindow window{Flavor::dynamic, 0};
  const LockAll epoch{window};
};

TEST_F(DynamicWindow, KeepsManySlicesApart) {
  attach(0);
  for (int slice = 0; slice < slices; ++slice) {
    OK(put(slice, {slice, 1, 2, rank()}));
  }
  window.settle();
  for (int slice = 0; slice < slices; slice += 2) {
    OK(MPI_Win_detach(window, &memory[slice]));
  }
  window.settle();
  for (int slice = 0; slice < slices; slice += 2) {
    EXPECT_CLASS(put(slice, {}), MPI_ERR_RMA_RANGE);
    Slice got{};
    OK(MPI_Get(&got, 4, MPI_INT, target, at(slice + 1), 4, MPI_INT, window));
    OK(MPI_Win_flush(target, window));
    EXPECT_EQ(got, (Slice{slice + 1, 1, 2, rank()}));
  }
  window.settle();
  EXPECT_EQ(memory[4], (Slice{4, 1, 2, previous_rank()}));
}

TEST_F(DynamicWindow, ServesMemoryThatIsAttachedAgain) {
  for (int round = 0; round < 5; ++round) {
    const int size = 1 + round % 3;
    OK(MPI_Win_attach(window, memory.data(), size * sizeof(Slice)));
    window.settle();
    OK(put(size - 1, {round}));
    EXPECT_CLASS(put(size, {}), MPI_ERR_RMA_RANGE);
    window.settle();
    EXPECT_EQ(memory[size - 1], Slice{round});
    OK(MPI_Win_detach(window, memory.data()));
  }
}

TEST_F(DynamicWindow, LetsOneOperationSpanRegionsButNotGaps) {
  attach(0, 2);
  const std::array<Slice, 2> values{{{1, 2, 3, 4}, {5, 6, 7, 8}}};
  const Committed even(MPI_Type_vector, 2, 4, 8, MPI_INT);
  OK(MPI_Put(&values, 8, MPI_INT, target, at(0), 1, even, window));
  EXPECT_CLASS(MPI_Put(&values, 8, MPI_INT, target, at(4), 8, MPI_INT, window), MPI_ERR_RMA_RANGE);
  window.settle();
  attach(1, 2);
  OK(MPI_Accumulate(&values, 8, MPI_INT, target, at(4), 8, MPI_INT, MPI_SUM, window));
  OK(MPI_Win_flush(target, window));
  window.settle();
  memory.resize(6);
  EXPECT_EQ(memory, (std::vector<Slice>{values[0], {}, values[1], {}, values[0], values[1]}));
}

TEST_F(DynamicWindow, RefusesOverlapsAndUnknownRegions) {
  OK(MPI_Win_attach(window, &memory[1], 2 * sizeof(Slice)));
  EXPECT_CLASS(MPI_Win_attach(window, &memory[2], 1), MPI_ERR_RMA_ATTACH);
  EXPECT_CLASS(MPI_Win_attach(window, &memory[0], sizeof(Slice) + 1), MPI_ERR_RMA_ATTACH);
  EXPECT_CLASS(MPI_Win_attach(window, &memory[5], -1), MPI_ERR_SIZE);
  EXPECT_CLASS(MPI_Win_detach(window, &memory[2]), MPI_ERR_RMA_ATTACH);
  OK(MPI_Win_detach(window, &memory[1]));
  EXPECT_CLASS(MPI_Win_detach(window, &memory[1]), MPI_ERR_RMA_ATTACH);
}

}  // namespace
}  // namespace weft::test
