// The system calls that serve a local disk, and those that serve NFS.
#include <sched.h>

#include <string>
#include <vector>

#include "pretend_nfs.hpp"
#include "test_file.hpp"

namespace weft::test {
namespace {

using Calls = std::vector<std::string>;

TEST(LocalDisks, GetOneSystemCallForEachRequestAndNoLock) {
  const TestFile existing;
  Watch watch;
  MPI_File file = open_file(existing.path, MPI_MODE_RDWR | MPI_MODE_CREATE);
  EXPECT_EQ(watch.take_names(), (Calls{"statfs", "open", "fstat"}));
  char letter = own_letter();
  OK(MPI_File_write_at(file, rank(), &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE));
  OK(MPI_File_write_at_all(file, rank(), &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE));
  OK(MPI_File_sync(file));
  OK(MPI_File_read_at(file, rank(), &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_EQ(watch.take_names(), (Calls{"pwrite", "pwrite", "fdatasync", "pread"}));
  OK(MPI_File_set_size(file, 1));
  OK(MPI_File_close(&file));
  EXPECT_EQ(watch.take_names(), (rank() == 0 ? Calls{"ftruncate", "close"} : Calls{"close"}));
}

TEST(LocalDisks, GetOneReadForEachRowOfClosePiecesHoweverFarApartTheRows) {
  constexpr int row_stride = 400000;
  std::string bytes(2 * row_stride + 9, '.');
  std::string expected;
  for (int offset = 0; offset < std::ssize(bytes); ++offset) {
    if (offset % row_stride < 20 && offset % 4 < 2) {
      expected += bytes[offset] = static_cast<char>('A' + offset % 23);
    }
  }
  const TestFile file(bytes);
  MPI_Datatype row = MPI_DATATYPE_NULL;
  MPI_Datatype tile = MPI_DATATYPE_NULL;
  OK(MPI_Type_vector(5, 2, 4, MPI_CHAR, &row));
  OK(MPI_Type_create_resized(row, 0, row_stride, &tile));
  OK(MPI_Type_free(&row));
  file.view(0, MPI_CHAR, tile);
  std::string back(50, '?');
  MPI_Status status;
  Watch watch;
  OK(MPI_File_read(file, back.data(), 50, MPI_CHAR, &status));
  // The last row takes a second call, which finds the end of the file.
  EXPECT_EQ(watch.take_names(), Calls(4, "pread"));
  EXPECT_EQ(back.substr(0, count_of(status)), expected);
}

TEST(Nfs, OnlyItsClientsAskForDirectAccess) {
  const bool client = rank() % 2 == 0;
  for (const int mode : {MPI_MODE_RDONLY, MPI_MODE_WRONLY, MPI_MODE_RDWR}) {
    bool direct = false;
    const Watch watch([&](const SystemCall& call) {
      direct |= asks_for_direct_access(call);
      return client ? answer_as_nfs(call) : std::nullopt;
    });
    const TestFile file("", mode);
    EXPECT_EQ(direct, client);
  }
}

TEST(Nfs, IsAskedForTheSizeBeforeItIsChanged) {
  Watch watch(answer_as_nfs);
  const TestFile file("abcdef");
  watch.take_names();
  OK(MPI_File_set_size(file, 2));
  EXPECT_EQ(watch.take_names(), (rank() == 0 ? Calls{"lseek", "ftruncate"} : Calls{}));
  EXPECT_EQ(file.contents(), "ab");
}

TEST(Nfs, ReservingWritesZerosAfterTheEndOfAWriteOnlyFile) {
  Watch watch(answer_as_nfs);
  const TestFile file("abc", MPI_MODE_WRONLY);
  watch.take_names();
  OK(MPI_File_preallocate(file, 2));
  OK(MPI_File_preallocate(file, 5));
  const Calls by_first{"fallocate", "lseek", "fallocate", "lseek", "pwrite"};
  EXPECT_EQ(watch.take_names(), rank() == 0 ? by_first : Calls{});
  EXPECT_EQ(file.contents(), std::string("abc\0\0", 5));
}

TEST(Nfs, IsRecognisedBehindALinkFromALocalDisk) {
  const TestFile file;
  bool direct = false;
  const Watch watch([&](const SystemCall& call) {
    direct |= asks_for_direct_access(call);
    return call.name == "statfs" ? refusal(ENOENT) : answer_as_nfs(call);
  });
  MPI_File again = open_file(file.path, MPI_MODE_RDWR);
  EXPECT_TRUE(direct);
  OK(MPI_File_close(&again));
}

TEST(Nfs, ANameThatItRemembersAsMissingIsLookedUpAgain) {
  const TestFile file;
  bool refreshed = false;
  const Watch watch([&](const SystemCall& call) {
    refreshed |= call.name == "statx" && (call.arguments[2] & AT_STATX_FORCE_SYNC) != 0;
    return call.name == "open" && !refreshed ? refusal(ENOENT) : answer_as_nfs(call);
  });
  MPI_File again = open_file(file.path, MPI_MODE_RDONLY);
  EXPECT_TRUE(refreshed);
  OK(MPI_File_close(&again));
}

TEST(Nfs, AFileThatRankZeroHasJustMadeIsOpenedHoweverStaleTheFolder) {
  const TestFile file;
  int refusals = 0;
  const Watch watch([&](const SystemCall& call) {
    const bool refused = call.name == "open" && (call.arguments[1] & (O_CREAT | O_PATH)) == 0;
    refusals += refused ? 1 : 0;
    return refused ? refusal(ENOENT) : answer_as_nfs(call);
  });
  MPI_File again = open_file(file.path, MPI_MODE_RDWR | MPI_MODE_CREATE);
  EXPECT_EQ(refusals, rank() == 0 ? 0 : 1);
  OK(MPI_File_close(&again));
}

/// The last rank alone is a client. Its locks are local or refused, so they stop nobody.
TEST(Nfs, RankZeroGrantsTurnsUntilEveryRankCloses) {
  const Watch watch(answer_as_nfs);
  const TestFile existing;
  MPI_File file = open_file(existing.path, MPI_MODE_RDWR);
  OK(MPI_File_set_atomicity(file, 1));
  const char letter = own_letter();
  for (int round = 0; round < (rank() == 0 ? 1 : 50); ++round) {
    OK(MPI_File_write_at(file, rank(), &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE));
  }
  OK(MPI_File_close(&file));
  EXPECT_EQ(existing.contents(), letters_in_turn(1, 1));
}

TEST(Nfs, AtomicModeNeedsNoLocksOfTheSystems) {
  for (const int lock_error : {0, ENOLCK}) {
    int locks = 0;
    const Watch watch([&](const SystemCall& call) {
      sched_yield();
      if (rank() != ranks() - 1) {
        return Answer();
      }
      const bool locking = call.name == "fcntl" && call.arguments[1] == F_OFD_SETLKW;
      locks += locking ? 1 : 0;
      return locking && lock_error != 0 ? refusal(lock_error) : answer_as_nfs(call);
    });
    const TestFile file;
    MPI_Datatype pieces = MPI_DATATYPE_NULL;
    OK(MPI_Type_vector(10, 1, 2, MPI_CHAR, &pieces));
    file.view(0, MPI_CHAR, pieces);
    OK(MPI_File_set_atomicity(file, 1));
    for (int round = 0; round < 10; ++round) {
      std::string data(10, own_letter());
      OK(MPI_File_write_at(file, 0, data.data(), 10, MPI_CHAR, MPI_STATUS_IGNORE));
      OK(MPI_File_read_at(file, 0, data.data(), 10, MPI_CHAR, MPI_STATUS_IGNORE));
      ASSERT_EQ(data, std::string(10, data[0]));
    }
    EXPECT_EQ(locks > 0, rank() == ranks() - 1);
  }
}

}  // namespace
}  // namespace weft::test
