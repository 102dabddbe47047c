// With no setting, a long access returns before it has moved a byte, and ends while the program
// calls no MPI.
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <thread>

#include "standstill.hpp"
#include "test_file.hpp"

namespace weft::test {
namespace {

constexpr int long_size = 3 << 20;

/// Returns whether it comes true. It calls no MPI.
bool compute_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return condition();
}

std::string bytes_in(const std::string& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream(path).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

/// Whether every thread that reads or writes for a file sleeps.
bool workers_rest() {
  return std::ranges::none_of(std::filesystem::directory_iterator("/proc/self/task"),
                              [](const auto& task) {
                                std::string line;
                                std::getline(std::ifstream(task.path() / "stat"), line);
                                return line.find("(weft file)") != std::string::npos &&
                                       line.find("(weft file) S") == std::string::npos;
                              });
}

/// A buffer of `long_size` letters, perhaps in pieces of 64 with gaps between.
class Letters {
 public:
  Letters(char letter, bool strided) : bytes((strided ? 2 : 1) * long_size, letter) {
    OK(MPI_Type_vector(long_size / 64, 64, strided ? 128 : 64, MPI_CHAR, &type));
    OK(MPI_Type_commit(&type));
  }
  Letters(const Letters&) = delete;
  ~Letters() { OK(MPI_Type_free(&type)); }

  std::string bytes;
  MPI_Datatype type = MPI_DATATYPE_NULL;
};

struct Shape {
  bool strided;
  const char* representation;
  int atomic;
};

constexpr Shape shapes[] = {
    {false, "native", 0}, {true, "native", 0}, {false, "external32", 0}, {true, "native", 1}};

TEST(Computing, GoesOnWhileALongWriteIsDone) {
  for (const Shape shape : shapes) {
    const TestFile file;
    file.view(rank() * long_size, MPI_CHAR, MPI_CHAR, shape.representation);
    OK(MPI_File_set_atomicity(file, shape.atomic));
    const Letters letters(own_letter(), shape.strided);
    Standstill standstill;
    MPI_Request request = MPI_REQUEST_NULL;
    OK((shape.strided ? MPI_File_iwrite : MPI_File_iwrite_all)(file, letters.bytes.data(), 1,
                                                               letters.type, &request));
    EXPECT_EQ(file.contents(), "");
    standstill.release();
    const std::string expected = letters_in_turn(long_size, 1);
    EXPECT_TRUE(compute_until([&] { return bytes_in(file.path) == expected; }));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  }
}

TEST(Computing, GoesOnWhileALongReadIsDoneAndOneTestEndsIt) {
  const TestFile file(std::string(long_size, 'x'));
  std::string data(long_size + 1, '.');
  std::atomic<bool> at_end = false;
  const Watch watch([&](const SystemCall& call) {
    at_end = call.name == "pread" && call.arguments[3] == long_size;
    return Answer();
  });
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_File_iread(file, data.data(), data.size(), MPI_CHAR, &request));
  EXPECT_TRUE(compute_until([&] { return at_end && workers_rest(); }));
  int ended = 0;
  MPI_Status status;
  OK(MPI_Test(&request, &ended, &status));
  ASSERT_EQ(ended, 1);
  EXPECT_EQ(count_of(status), long_size);
  EXPECT_EQ(std::ranges::count(data, 'x'), long_size);
}

TEST(Computing, GoesOnWhileASplitReadIsUnpacked) {
  const TestFile file(std::string(long_size, 'x'));
  Letters letters('.', true);
  std::atomic<bool> released = false;
  std::atomic<bool> at_last_part = false;
  const Watch watch([&](const SystemCall& call) {
    if (call.name == "pread") {
      released.wait(false);
      at_last_part = call.arguments[2] + call.arguments[3] == long_size;
    }
    return Answer();
  });
  OK(MPI_File_read_all_begin(file, letters.bytes.data(), 1, letters.type));
  released = true;
  released.notify_all();
  EXPECT_TRUE(compute_until([&] { return at_last_part.load(); }));
  MPI_Status status;
  OK(MPI_File_read_all_end(file, letters.bytes.data(), &status));
  EXPECT_EQ(count_of(status), long_size);
  EXPECT_EQ(std::ranges::count(letters.bytes, 'x'), long_size);
}

TEST(Computing, GoesOnWhileASplitWriteIsGathered) {
  for (const int piece : {16, long_size}) {
    for (const bool strided : {false, true}) {
      const TestFile file;
      interleave(file, piece);
      const Letters letters(own_letter(), strided);
      Standstill standstill;
      OK(MPI_File_write_all_begin(file, letters.bytes.data(), 1, letters.type));
      EXPECT_EQ(file.contents(), "");
      standstill.release();
      const std::string expected = letters_in_turn(piece, long_size / piece);
      EXPECT_TRUE(compute_until([&] { return bytes_in(file.path) == expected; }));
      MPI_Status status;
      OK(MPI_File_write_all_end(file, letters.bytes.data(), &status));
      EXPECT_EQ(count_of(status), long_size);
    }
  }
}

TEST(Computing, LearnsOfOneRanksFailureAtTheEndOfASplitWrite) {
  for (const int piece : {16, long_size}) {
    const TestFile file;
    interleave(file, piece);
    const std::string letters(long_size, own_letter());
    Standstill standstill(rank() == ranks() - 1 ? ENOSPC : 0);
    OK(MPI_File_write_all_begin(file, letters.data(), long_size, MPI_CHAR));
    standstill.release();
    EXPECT_CLASS(MPI_File_write_all_end(file, letters.data(), MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
  }
}

TEST(Computing, NeedNotEndASplitWriteBeforeClosing) {
  const TestFile existing;
  MPI_File file = open_file(existing.path, MPI_MODE_WRONLY);
  interleave(file, 16);
  const std::string letters(long_size, own_letter());
  OK(MPI_File_write_all_begin(file, letters.data(), long_size, MPI_CHAR));
  OK(MPI_File_close(&file));
  EXPECT_TRUE(existing.contents() == letters_in_turn(16, long_size / 16));
}

TEST(Computing, LeavesTheWorkerEveryCpuOfTheLauncher) {
  cpu_set_t before;
  cpu_set_t one;
  cpu_set_t launchers;
  cpu_set_t workers;
  sched_getaffinity(0, sizeof before, &before);
  sched_getaffinity(getppid(), sizeof launchers, &launchers);
  CPU_ZERO(&one);
  CPU_ZERO(&workers);
  CPU_SET(sched_getcpu(), &one);
  const TestFile file;
  const Watch watch([&](const SystemCall& call) {
    if (call.name == "pwrite") {
      sched_getaffinity(0, sizeof workers, &workers);
    }
    return Answer();
  });
  const std::string letters(long_size, 'x');
  MPI_Request request = MPI_REQUEST_NULL;
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  OK(MPI_File_iwrite(file, letters.data(), long_size, MPI_CHAR, &request));
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  sched_setaffinity(0, sizeof before, &before);
  EXPECT_TRUE(CPU_EQUAL(&workers, &launchers));
}

}  // namespace
}  // namespace weft::test
