// Nonblocking accesses that are still under way when their call returns.
#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <thread>
#include <vector>

#include "standstill.hpp"
#include "support/hints.hpp"
#include "test_file.hpp"

namespace weft::test {
namespace {

/// A file of this rank's own, whose nonblocking accesses all overlap.
class OverlappedFile {
 public:
  explicit OverlappedFile(const std::string& contents = "") {
    std::ofstream(path_) << contents;
    OK(MPI_File_open(MPI_COMM_SELF, path_.c_str(), MPI_MODE_RDWR,
                     given({{"io_posix_overlap", "1"}}), &handle));
  }
  OverlappedFile(const OverlappedFile&) = delete;
  ~OverlappedFile() {
    if (handle != MPI_FILE_NULL) {
      OK(MPI_File_close(&handle));
    }
    unlink(path_.c_str());
  }

  operator MPI_File() const { return handle; }
  std::string contents() const {
    std::ifstream stream(path_);
    return {std::istreambuf_iterator<char>(stream), {}};
  }

  MPI_File handle = MPI_FILE_NULL;

 private:
  std::string path_ = "overlapped-" + std::to_string(getpid());
};

Answer dawdle(const SystemCall& call) {
  std::this_thread::sleep_for(std::chrono::milliseconds(moves_data(call) ? 30 : 0));
  return std::nullopt;
}

bool has_ended(MPI_Request request) {
  int flag = 0;
  OK(MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE));
  return flag != 0;
}

int count_after_wait(MPI_Request& request, MPI_Datatype type = MPI_CHAR) {
  MPI_Status status;
  OK(MPI_Wait(&request, &status));
  return count_of(status, type);
}

MPI_Offset own_pointer(MPI_File file) {
  MPI_Offset offset = -1;
  OK(MPI_File_get_position(file, &offset));
  return offset;
}

TEST(Overlap, CallsReturnWithTheirPointersMovedWhileTheSystemStandsStill) {
  const OverlappedFile file("......");
  Standstill standstill;
  std::array<MPI_Request, 4> requests{};
  OK(MPI_File_seek(file, 2, MPI_SEEK_SET));
  OK(MPI_File_iwrite(file, "cd", 2, MPI_CHAR, &requests[0]));
  OK(MPI_File_iwrite_all(file, "ef", 2, MPI_CHAR, &requests[1]));
  OK(MPI_File_iwrite_shared(file, "ab", 2, MPI_CHAR, &requests[2]));
  OK(MPI_File_iwrite_at(file, 6, "gh", 2, MPI_CHAR, &requests[3]));
  MPI_Offset shared = -1;
  OK(MPI_File_get_position_shared(file, &shared));
  EXPECT_EQ(shared, 2);
  EXPECT_EQ(own_pointer(file), 6);
  OK(MPI_Cancel(&requests[3]));
  EXPECT_TRUE(std::ranges::none_of(requests, has_ended));
  EXPECT_EQ(file.contents(), "......");
  standstill.release();
  for (MPI_Request& request : requests) {
    EXPECT_EQ(count_after_wait(request), 2);
  }
  EXPECT_EQ(file.contents(), "abcdefgh");
}

TEST(Overlap, LeavesOutShortAccesses) {
  const OverlappedFile file;
  OK(MPI_File_set_info(file, given({{"io_posix_overlap", "3"}})));
  const Watch watch(dawdle);
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_File_iwrite(file, "ab", 2, MPI_CHAR, &request));
  EXPECT_EQ(file.contents(), "ab");
  EXPECT_EQ(count_after_wait(request), 2);
}

TEST(Overlap, AShortReadLeavesThePointerAtTheEndHoweverLateItIs) {
  const OverlappedFile file("abc");
  const Watch watch(dawdle);
  std::string data(8, '.');
  std::array<MPI_Request, 3> requests{};
  OK(MPI_File_iread(file, data.data(), 5, MPI_CHAR, &requests[0]));
  OK(MPI_File_iread(file, &data[5], 3, MPI_CHAR, &requests[1]));
  OK(MPI_File_iwrite(file, "d", 1, MPI_CHAR, &requests[2]));
  EXPECT_EQ(count_after_wait(requests[0]), 3);
  EXPECT_EQ(count_after_wait(requests[1]), 0);
  EXPECT_EQ(count_after_wait(requests[2]), 1);
  EXPECT_EQ(data, "abc.....");
  EXPECT_EQ(file.contents(), "abcd");

  OK(MPI_File_seek(file, 1, MPI_SEEK_SET));
  OK(MPI_File_iread(file, data.data(), 8, MPI_CHAR, requests.data()));
  EXPECT_EQ(own_pointer(file), 4);
  EXPECT_EQ(count_after_wait(requests[0]), 3);
}

TEST(Overlap, KeepsTheViewTypeAndRepresentationThatItBeganWith) {
  const OverlappedFile file(std::string("\0\1--\0\2--\0\3", 10));
  MPI_Datatype every_other = MPI_DATATYPE_NULL;
  OK(MPI_Type_vector(4, 1, 2, MPI_INT16_T, &every_other));
  OK(MPI_Type_commit(&every_other));
  OK(MPI_File_set_view(file, 0, MPI_INT16_T, every_other, "external32", MPI_INFO_NULL));
  Standstill standstill;
  std::vector<std::int16_t> data(7, -1);
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_File_iread(file, data.data(), 1, every_other, &request));
  OK(MPI_Type_free(&every_other));
  OK(MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "native", MPI_INFO_NULL));
  OK(MPI_File_seek(file, 9, MPI_SEEK_SET));
  EXPECT_FALSE(has_ended(request));
  standstill.release();
  EXPECT_EQ(count_after_wait(request, MPI_INT16_T), 3);
  EXPECT_EQ(data, (std::vector<std::int16_t>{1, -1, 2, -1, 3, -1, -1}));
  EXPECT_EQ(own_pointer(file), 9);
}

TEST(Overlap, ConvertsOnTheProgramsThreadAndReportsAFailureOfThat) {
  static const std::thread::id program = std::this_thread::get_id();
  OK(MPI_Register_datarep(
      "capitals",
      [](void* memory, MPI_Datatype, int count, void* file, MPI_Offset, void*) -> int {
        EXPECT_EQ(std::this_thread::get_id(), program);
        const char* letters = static_cast<char*>(file);
        std::transform(letters, letters + count, static_cast<char*>(memory), tolower);
        return letters[0] != '!' ? MPI_SUCCESS : MPI_ERR_OTHER;
      },
      MPI_CONVERSION_FN_NULL,
      [](MPI_Datatype, MPI_Aint* extent, void*) -> int {
        *extent = 1;
        return MPI_SUCCESS;
      },
      nullptr));
  const OverlappedFile file("AB!!");
  OK(MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "capitals", MPI_INFO_NULL));
  std::string data(2, '.');
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_File_iread(file, data.data(), 2, MPI_CHAR, &request));
  EXPECT_EQ(count_after_wait(request), 2);
  EXPECT_EQ(data, "ab");
  OK(MPI_File_iread(file, data.data(), 2, MPI_CHAR, &request));
  EXPECT_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION);
}

TEST(Overlap, AFailureReachesTheWaitAndMovesThePointerBack) {
  const OverlappedFile file;
  Standstill standstill(ENOSPC);
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_File_iwrite(file, "ab", 2, MPI_CHAR, &request));
  standstill.release();
  const int code = MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_CLASS(code, MPI_ERR_NO_SPACE);
  EXPECT_NE(error_text(code).find("overlapped-"), std::string::npos);
  EXPECT_EQ(own_pointer(file), 0);
}

TEST(Overlap, SyncingSizingAndClosingWaitForWhatIsUnderWay) {
  Watch watch(dawdle);
  OverlappedFile file;
  const auto write_and_let_go = [&] {
    MPI_Request request = MPI_REQUEST_NULL;
    OK(MPI_File_iwrite(file, "ab", 2, MPI_CHAR, &request));
    OK(MPI_Request_free(&request));
  };
  write_and_let_go();
  OK(MPI_File_sync(file));
  EXPECT_EQ(file.contents(), "ab");
  write_and_let_go();
  MPI_Offset size = 0;
  OK(MPI_File_get_size(file, &size));
  EXPECT_EQ(size, 4);
  write_and_let_go();
  OK(MPI_File_set_size(file, 5));
  EXPECT_EQ(file.contents(), "ababa");
  write_and_let_go();
  OK(MPI_File_set_atomicity(file, 0));
  EXPECT_EQ(file.contents().substr(6), "ab");

  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_File_iwrite_at(file, 5, "c", 1, MPI_CHAR, &request));
  OK(MPI_File_close(&file.handle));
  EXPECT_EQ(file.contents(), "ababacab");
  EXPECT_EQ(count_after_wait(request), 1);
}

TEST(Overlap, AFreedReadHasFilledItsBufferOnceTheFileIsClosed) {
  const Watch watch(dawdle);
  OverlappedFile file("ab");
  OK(MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "external32", MPI_INFO_NULL));
  std::string data(2, '.');
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_File_iread(file, data.data(), 2, MPI_CHAR, &request));
  OK(MPI_Request_free(&request));
  OK(MPI_File_close(&file.handle));
  EXPECT_EQ(data, "ab");
}

TEST(Threads, OverlapAccessesAtOnePointerWhileOthersSync) {
  constexpr int rounds = 50;
  const OverlappedFile file;
  {
    std::vector<std::jthread> threads;
    for (const char* pair : {"aa", "bb", "cc", "dd"}) {
      threads.emplace_back([&file, pair] {
        for (int round = 0; round < rounds; ++round) {
          MPI_Request request = MPI_REQUEST_NULL;
          OK(MPI_File_iwrite(file, pair, 2, MPI_CHAR, &request));
          MPI_Offset size = 0;
          OK(round % 10 == 0 ? MPI_File_sync(file) : MPI_File_get_size(file, &size));
          EXPECT_EQ(count_after_wait(request), 2);
        }
      });
    }
  }
  const std::string contents = file.contents();
  ASSERT_EQ(contents.size(), 8U * rounds);
  for (const char letter : {'a', 'b', 'c', 'd'}) {
    EXPECT_EQ(std::ranges::count(contents, letter), 2 * rounds);
  }
}

}  // namespace
}  // namespace weft::test
