// What an access takes beside the program's buffer does not follow that buffer, or the view.
#include <algorithm>
#include <functional>
#include <vector>

#include "test_file.hpp"

namespace weft::test {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;
constexpr std::int64_t allowance = 20 * mebibyte;

std::int64_t bytes_in_status(const std::string& key) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != key) {
  }
  std::int64_t kibibytes = 0;
  EXPECT_TRUE(status >> kibibytes);
  return kibibytes << 10;
}

/// By how much `work` makes the resident memory grow at its peak.
std::int64_t growth_in(const std::function<void()>& work) {
  EXPECT_TRUE(std::ofstream("/proc/self/clear_refs") << "5" << std::flush);
  const std::int64_t before = bytes_in_status("VmRSS:");
  work();
  return bytes_in_status("VmHWM:") - before;
}

/// The parameter is the bytes that each rank moves.
class PeakMemory : public testing::TestWithParam<std::int64_t> {
 protected:
  /// In memory, every 64 values are followed by a gap of one.
  static constexpr int row = 64;

  PeakMemory() : values(count / row * (row + 1)) {
    OK(MPI_Type_vector(count / row, row, row + 1, MPI_INT64_T, &strided));
    OK(MPI_Type_commit(&strided));
  }
  ~PeakMemory() override { OK(MPI_Type_free(&strided)); }

  using Access = std::function<int()>;

  /// The values that `write` writes, `read` must bring back.
  void expect_bounded(const Access& write, const Access& read) {
    std::ranges::generate(values, [next = 0L]() mutable { return next++; });
    EXPECT_LT(growth_in([&] { OK(write()); }), allowance);
    OK(MPI_Barrier(MPI_COMM_WORLD));
    std::ranges::fill(values, -1);
    EXPECT_LT(growth_in([&] { OK(read()); }), allowance);
    std::int64_t right = 0;
    for (std::int64_t index = 0; index < std::ssize(values); ++index) {
      right += values[index] == index ? 1 : 0;
    }
    EXPECT_EQ(right, count);
  }

  void expect_bounded_alone(int items, MPI_Datatype type) {
    expect_bounded(
        [&] { return MPI_File_write_at(file, 0, values.data(), items, type, MPI_STATUS_IGNORE); },
        [&] { return MPI_File_read_at(file, 0, values.data(), items, type, MPI_STATUS_IGNORE); });
  }

  void take_own_block(const char* representation = "native") {
    file.view(rank() * GetParam(), MPI_INT64_T, MPI_INT64_T, representation);
  }

  const int count = static_cast<int>(GetParam() / sizeof(std::int64_t));
  std::vector<std::int64_t> values;
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  TestFile file;
};

TEST_P(PeakMemory, OfAStridedBufferInAtomicMode) {
  take_own_block();
  OK(MPI_File_set_atomicity(file, 1));
  expect_bounded_alone(1, strided);
}

TEST_P(PeakMemory, OfExternal32) {
  take_own_block("external32");
  expect_bounded_alone(count, MPI_INT64_T);
}

TEST_P(PeakMemory, OfNonblockingAccessAtTheSharedPointer) {
  const auto after = [](int code, MPI_Request& request) {
    return code != MPI_SUCCESS ? code : MPI_Wait(&request, MPI_STATUS_IGNORE);
  };
  MPI_Request request = MPI_REQUEST_NULL;
  expect_bounded(
      [&] {
        return after(MPI_File_iwrite_shared(file, values.data(), 1, strided, &request), request);
      },
      [&] {
        OK(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
        return after(MPI_File_iread_shared(file, values.data(), 1, strided, &request), request);
      });
}

TEST_P(PeakMemory, OfAGatheredWriteThroughAViewOfSingleValues) {
  MPI_Datatype turns = MPI_DATATYPE_NULL;
  OK(MPI_Type_vector(count, 1, ranks(), MPI_INT64_T, &turns));
  EXPECT_LT(growth_in([&] { file.view(rank() * sizeof(std::int64_t), MPI_INT64_T, turns); }),
            allowance);
  expect_bounded(
      [&] { return MPI_File_write_at_all(file, 0, values.data(), 1, strided, MPI_STATUS_IGNORE); },
      [&] { return MPI_File_read_at_all(file, 0, values.data(), 1, strided, MPI_STATUS_IGNORE); });
}

INSTANTIATE_TEST_SUITE_P(Small, PeakMemory, testing::Values(32 * mebibyte));
INSTANTIATE_TEST_SUITE_P(Huge, PeakMemory, testing::Values(1024 * mebibyte));

}  // namespace
}  // namespace weft::test
