// What goes on while a rank is held up in a system call on a file, or in a program's conversion.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <future>
#include <numeric>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "pretend_nfs.hpp"
#include "test_file.hpp"

namespace weft::test {
namespace {

/// Runs `work` on another thread, and waits for it.
template <class Work>
void meanwhile(const std::string& place, Work work) {
  const std::future<void> done = std::async(std::launch::async, work);
  EXPECT_EQ(done.wait_for(std::chrono::seconds(60)), std::future_status::ready)
      << "another thread cannot call MPI during " << place;
}

void enter_library() {
  int found = 0;
  OK(MPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE));
}

template <class Work>
void on_four_threads(Work work) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int index = 0; index < 4; ++index) {
    threads.emplace_back(work, index);
  }
}

Answer yield_first(const SystemCall& /*call*/) {
  std::this_thread::yield();
  return std::nullopt;
}

void use_every_system_call() {
  const TestFile file;
  interleave(file);
  std::string data(3, own_letter());
  OK(MPI_File_write_all(file, data.data(), 3, MPI_CHAR, MPI_STATUS_IGNORE));
  OK(MPI_File_write(file, data.data(), 3, MPI_CHAR, MPI_STATUS_IGNORE));
  interleave(file, 5000);
  const std::string mapped(100000, own_letter());
  OK(MPI_File_write(file, mapped.data(), mapped.size(), MPI_CHAR, MPI_STATUS_IGNORE));
  OK(MPI_File_sync(file));
  OK(MPI_File_set_atomicity(file, 1));
  OK(MPI_File_read_at(file, 0, data.data(), 3, MPI_CHAR, MPI_STATUS_IGNORE));
  OK(MPI_File_set_size(file, 1));
  OK(MPI_File_preallocate(file, 100));
  OK(MPI_File_seek(file, 0, MPI_SEEK_END));
  EXPECT_CLASS(MPI_File_delete("absent", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
  MPI_File half_open = MPI_FILE_NULL;
  EXPECT_CLASS(MPI_File_open(MPI_COMM_WORLD, rank() == 0 ? file.path.c_str() : "absent",
                             MPI_MODE_RDONLY, MPI_INFO_NULL, &half_open),
               MPI_ERR_NO_SUCH_FILE);
}

TEST(Threads, GetInDuringEverySystemCall) {
  std::set<std::string> seen;
  for (const bool nfs : {false, true}) {
    Watch watch([&](const SystemCall& call) {
      meanwhile(call.name, enter_library);
      return nfs ? answer_as_nfs(call) : std::nullopt;
    });
    use_every_system_call();
    const std::vector<std::string> names = watch.take_names();
    seen.insert(names.begin(), names.end());
  }
  seen.erase("ioctl");  // Only an overlay is asked for a file's extents.
  const std::set<std::string> expected{"close",   "fallocate", "fcntl",     "fdatasync", "fstat",
                                       "fstatat", "fstatfs",   "ftruncate", "linkat",    "lseek",
                                       "open",    "pread",     "pwrite",    "statfs",    "statx",
                                       "unlink",  "unlinkat"};
  if (rank() == 0) {
    EXPECT_EQ(seen, expected);
  }
}

TEST(Threads, GetInDuringTheProgramsConversions) {
  static std::set<std::string> places;
  static constexpr auto visit = [](const char* place) {
    places.insert(place);
    meanwhile(place, enter_library);
    return MPI_SUCCESS;
  };
  OK(MPI_Register_datarep(
      "patient",
      [](void* memory, MPI_Datatype, int count, void* file, MPI_Offset, void*) -> int {
        std::copy_n(static_cast<char*>(file), count, static_cast<char*>(memory));
        return visit("reading");
      },
      [](void* memory, MPI_Datatype, int count, void* file, MPI_Offset, void*) -> int {
        std::copy_n(static_cast<char*>(memory), count, static_cast<char*>(file));
        return visit("writing");
      },
      [](MPI_Datatype, MPI_Aint* extent, void*) -> int {
        *extent = 1;
        return visit("measuring");
      },
      nullptr));
  const TestFile file;
  file.view(rank(), MPI_CHAR, MPI_CHAR, "patient");
  char letter = '?';
  OK(MPI_File_write(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
  OK(MPI_File_read_at(file, 0, &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_EQ(letter, 'x');
  EXPECT_EQ(places, (std::set<std::string>{"measuring", "reading", "writing"}));
}

TEST(Threads, MayFreeTheTypesAndChangeTheViewOfAnAccessUnderWay) {
  const TestFile file("0123456789");
  MPI_File own = open_file(file.path, MPI_MODE_RDONLY, MPI_COMM_SELF);
  MPI_Datatype filetype = MPI_DATATYPE_NULL;
  MPI_Datatype spread = MPI_DATATYPE_NULL;
  OK(MPI_Type_vector(3, 1, 3, MPI_CHAR, &filetype));
  OK(MPI_Type_vector(3, 1, 2, MPI_CHAR, &spread));
  OK(MPI_Type_commit(&filetype));
  OK(MPI_Type_commit(&spread));
  OK(MPI_File_set_view(own, 1, MPI_CHAR, filetype, "native", MPI_INFO_NULL));
  std::string got = ".....";
  {
    const Watch watch([&](const SystemCall& call) {
      meanwhile(call.name, [&] {
        OK(MPI_Type_free(&filetype));
        OK(MPI_Type_free(&spread));
        OK(MPI_File_set_view(own, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL));
      });
      return Answer();
    });
    OK(MPI_File_read(own, got.data(), 1, spread, MPI_STATUS_IGNORE));
  }
  EXPECT_EQ(spread, MPI_DATATYPE_NULL);
  EXPECT_EQ(got, "1.4.7");
  OK(MPI_File_close(&own));
}

TEST(Threads, EachGetAPlaceOfTheirOwnFromEitherPointer) {
  constexpr int each = 25;
  const Watch watch(yield_first);
  for (const bool shared : {false, true}) {
    const TestFile file;
    const int sharers = shared ? ranks() : 1;
    const int first = shared ? 4 * each * rank() : 0;
    file.view(shared ? 0 : sizeof(int) * 4 * each * rank(), MPI_INT, MPI_INT);
    on_four_threads([&](int thread) {
      for (int value = first + thread * each; value < first + (thread + 1) * each; ++value) {
        OK((shared ? MPI_File_write_shared : MPI_File_write)(file, &value, 1, MPI_INT,
                                                             MPI_STATUS_IGNORE));
      }
    });
    OK(MPI_Barrier(MPI_COMM_WORLD));
    std::vector<int> values(4 * each * sharers);
    OK(MPI_File_read_at(file, 0, values.data(), values.size(), MPI_INT, MPI_STATUS_IGNORE));
    std::sort(values.begin(), values.end());
    std::vector<int> expected(values.size());
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(values, expected);
  }
}

TEST(Threads, ThatReadToTheEndLeaveThePointerThere) {
  const TestFile file(std::string(100, 'x'));
  const Watch watch(yield_first);
  std::atomic<int> total = 0;
  on_four_threads([&](int /*thread*/) {
    std::string piece(7, '?');
    MPI_Status status;
    do {
      OK(MPI_File_read(file, piece.data(), 7, MPI_CHAR, &status));
      total += count_of(status);
    } while (count_of(status) > 0);
  });
  MPI_Offset position = -1;
  OK(MPI_File_get_position(file, &position));
  EXPECT_EQ(total, 100);
  EXPECT_EQ(position, 100);
}

TEST(Threads, SeeEachOthersAtomicWritesWhole) {
  for (const bool nfs : {false, true}) {
    const Watch watch([&](const SystemCall& call) {
      yield_first(call);
      return nfs ? answer_as_nfs(call) : std::nullopt;
    });
    const TestFile file;
    MPI_Datatype pieces = MPI_DATATYPE_NULL;
    OK(MPI_Type_vector(8, 1, 2, MPI_CHAR, &pieces));
    file.view(0, MPI_CHAR, pieces);
    OK(MPI_File_set_atomicity(file, 1));
    const int first_letter = 'A' + 4 * rank();
    on_four_threads([&](int thread) {
      for (int round = 0; round < 5; ++round) {
        std::string data(8, static_cast<char>(first_letter + thread));
        OK(MPI_File_write_at(file, 0, data.data(), 8, MPI_CHAR, MPI_STATUS_IGNORE));
        OK(MPI_File_read_at(file, 0, data.data(), 8, MPI_CHAR, MPI_STATUS_IGNORE));
        ASSERT_EQ(data, std::string(8, data[0]));
      }
    });
  }
}

/// A sign between ranks that needs no MPI. The one that sees it takes it down.
void await_sign(const std::string& path) {
  while (!std::filesystem::remove(path)) {
    usleep(1000);
  }
}

/// Rank 0 stays in its write until the last rank is done with its window, pointer and turns.
TEST(SlowWrite, HoldsUpNoRankThatTargetsTheWriter) {
  if (ranks() == 1) {
    GTEST_SKIP() << "it needs two ranks";
  }
  const std::string begun = name_for_job("begun");
  const std::string served = name_for_job("served");
  bool holding_up = false;
  const Watch watch([&](const SystemCall& call) {
    if (call.name == "pwrite" && std::exchange(holding_up, false)) {
      std::ofstream(begun).close();
      await_sign(served);
    }
    return answer_as_nfs(call);
  });
  const TestFile file;
  OK(MPI_File_set_atomicity(file, 1));
  int cell = 0;
  MPI_Win window = MPI_WIN_NULL;
  OK(MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window));
  if (rank() == 0) {
    holding_up = true;
    OK(MPI_File_write_shared(file, "slow", 4, MPI_CHAR, MPI_STATUS_IGNORE));
  } else if (rank() == ranks() - 1) {
    await_sign(begun);
    const int seven = 7;
    OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window));
    OK(MPI_Accumulate(&seven, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window));
    OK(MPI_Win_unlock(0, window));
    OK(MPI_File_write_shared(file, "quick", 5, MPI_CHAR, MPI_STATUS_IGNORE));
    std::ofstream(served).close();
  }
  OK(MPI_Win_free(&window));
  EXPECT_EQ(cell, rank() == 0 ? 7 : 0);
  EXPECT_EQ(file.contents(), "slowquick");
}

/// One rank takes seconds over a write, for which the others wait: in a collective, then for a
/// turn.
TEST(VerySlowWrite, IsNoDeadlock) {
  bool holding_up = false;
  const Watch watch([&](const SystemCall& call) {
    if (call.name == "pwrite" && std::exchange(holding_up, false)) {
      sleep(5);
    }
    return answer_as_nfs(call);
  });
  for (const int atomic : {0, 1}) {
    const TestFile file;
    interleave(file);
    OK(MPI_File_set_atomicity(file, atomic));
    const std::string data(4, own_letter());
    holding_up = rank() == 0;
    OK(MPI_File_write_all(file, data.data(), 4, MPI_CHAR, MPI_STATUS_IGNORE));
    EXPECT_FALSE(holding_up);
    EXPECT_EQ(file.contents(), letters_in_turn(1, 4));
  }
}

}  // namespace
}  // namespace weft::test
