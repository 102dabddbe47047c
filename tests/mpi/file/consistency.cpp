// The standard's rules of consistency. tests/cluster/nfs runs these with each rank on one of
// several mounts: WEFT_TEST_MOUNTS lists them, and WEFT_TEST_EXPORT is the server's own folder.
// Without these, all are the working folder.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "test_file.hpp"

namespace weft::test {
namespace {

std::string own_folder(const char* variable) {
  const char* value = std::getenv(variable);
  std::istringstream words(value != nullptr ? value : ".");
  const std::vector<std::string> folders(std::istream_iterator<std::string>(words), {});
  return folders[rank() % folders.size()] + "/";
}

class Consistency : public testing::Test {
 protected:
  ~Consistency() override {
    if (file != MPI_FILE_NULL) {
      OK(MPI_File_close(&file));
    }
    OK(MPI_Barrier(MPI_COMM_WORLD));
    if (rank() == 0) {
      std::filesystem::remove(on_server);
    }
  }

  /// Starts again with an empty file.
  void create(int mode = MPI_MODE_RDWR) {
    file = open_file(path, mode | MPI_MODE_CREATE);
    OK(MPI_File_set_size(file, 0));
  }
  std::string close_and_look() {
    OK(MPI_File_close(&file));
    return contents_of(on_server);
  }

  static void sync_barrier_sync(MPI_File handle) {
    OK(MPI_File_sync(handle));
    OK(MPI_Barrier(MPI_COMM_WORLD));
    OK(MPI_File_sync(handle));
  }
  static void write_text(MPI_File handle, MPI_Offset offset, const std::string& text) {
    OK(MPI_File_write_at(handle, offset, text.data(), text.size(), MPI_CHAR, MPI_STATUS_IGNORE));
  }
  static std::string read_text(MPI_File handle, int most = 1000) {
    std::string text(most, '?');
    MPI_Status status;
    OK(MPI_File_read_at(handle, 0, text.data(), most, MPI_CHAR, &status));
    return text.substr(0, count_of(status));
  }
  static MPI_Offset size_of(MPI_File handle) {
    MPI_Offset size = -1;
    OK(MPI_File_get_size(handle, &size));
    return size;
  }

  const std::string name =
      name_for_job(testing::UnitTest::GetInstance()->current_test_info()->name());
  const std::string path = own_folder("WEFT_TEST_MOUNTS") + name;
  const std::string on_server = own_folder("WEFT_TEST_EXPORT") + name;
  MPI_File file = MPI_FILE_NULL;
};

TEST_F(Consistency, DisjointWritesThatGrowAFileAllLast) {
  for (const int mode : {MPI_MODE_WRONLY, MPI_MODE_RDWR}) {
    for (const int piece : {7, 1000, 33000}) {
      for (const auto write : {MPI_File_write_at, MPI_File_write_at_all}) {
        create(mode);
        interleave(file, piece);
        const std::string data(4 * piece, own_letter());
        OK(write(file, 0, data.data(), 4 * piece, MPI_CHAR, MPI_STATUS_IGNORE));
        OK(write(file, 4 * piece, data.data(), piece, MPI_CHAR, MPI_STATUS_IGNORE));
        ASSERT_TRUE(close_and_look() == letters_in_turn(piece, 5)) << "pieces of " << piece;
      }
    }
  }
}

TEST_F(Consistency, WritesIntoBytesThatEveryRankHasReadAllLast) {
  create();
  write_text(file, 0, std::string(rank() == 0 ? 10 * ranks() : 0, '.'));
  sync_barrier_sync(file);
  EXPECT_EQ(read_text(file), std::string(10 * ranks(), '.'));
  sync_barrier_sync(file);
  write_text(file, 10 * rank(), std::string(10, own_letter()));
  EXPECT_EQ(close_and_look(), letters_in_turn(10, 1));
}

TEST_F(Consistency, WritesAtTheSharedPointerAllLast) {
  create(MPI_MODE_WRONLY);
  const std::string record(30, own_letter());
  OK(MPI_File_write_ordered(file, record.data(), 30, MPI_CHAR, MPI_STATUS_IGNORE));
  for (int round = 0; round < 4; ++round) {
    OK(MPI_File_write_shared(file, record.data(), 30, MPI_CHAR, MPI_STATUS_IGNORE));
  }
  std::string contents = close_and_look();
  EXPECT_EQ(contents.substr(0, 30 * ranks()), letters_in_turn(30, 1));
  std::sort(contents.begin(), contents.end());
  EXPECT_EQ(contents, letters_in_turn(150, 1));
}

TEST_F(Consistency, SyncBarrierSyncShowsNewBytesAndTheNewSizeToEveryHandle) {
  create();
  MPI_File reader = open_file(path, MPI_MODE_RDONLY);
  MPI_File sieve = open_file(path, MPI_MODE_RDONLY);
  interleave(sieve);
  for (int round = 0; round < 8; ++round) {
    const int turns = 2 + round / 2;
    const std::string text(turns * ranks(), static_cast<char>('A' + round));
    if (rank() == round % ranks()) {
      write_text(file, 0, text);
    }
    sync_barrier_sync(file);
    OK(MPI_File_sync(reader));
    OK(MPI_File_sync(sieve));
    ASSERT_EQ(size_of(file), std::ssize(text));
    ASSERT_EQ(size_of(reader), std::ssize(text));
    ASSERT_EQ(read_text(file), text);
    ASSERT_EQ(read_text(reader), text);
    ASSERT_EQ(read_text(sieve), text.substr(0, turns));
    sync_barrier_sync(file);
  }
  OK(MPI_File_close(&reader));
  OK(MPI_File_close(&sieve));
}

TEST_F(Consistency, OpeningShowsWhatAnotherRankHasClosed) {
  for (int round = 0; round < 8; ++round) {
    if (rank() == round % ranks()) {
      MPI_File own = open_file(path, MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_COMM_SELF);
      write_text(own, 0, std::to_string(round));
      OK(MPI_File_close(&own));
    }
    OK(MPI_Barrier(MPI_COMM_WORLD));
    file = open_file(path, MPI_MODE_RDONLY);
    ASSERT_EQ(read_text(file), std::to_string(round));
    OK(MPI_File_close(&file));
  }
}

TEST_F(Consistency, ResizingIsSeenAtOnceAndUndoesAnotherRanksGrowth) {
  create();
  for (const int size : {100, 10, 10, 0}) {
    OK(MPI_File_set_size(file, size));
    ASSERT_EQ(size_of(file), size);
    ASSERT_EQ(read_text(file), std::string(size, '\0'));
    sync_barrier_sync(file);
    write_text(file, size, rank() == ranks() - 1 ? "more" : "");
    sync_barrier_sync(file);
  }
}

TEST_F(Consistency, ReservingInAWriteOnlyFileKeepsAnotherRanksBytes) {
  create(MPI_MODE_WRONLY);
  const std::string text(9000, 'x');
  write_text(file, 0, rank() == ranks() - 1 ? text : "");
  sync_barrier_sync(file);
  OK(MPI_File_preallocate(file, 5));
  EXPECT_EQ(size_of(file), 9000);
  OK(MPI_File_preallocate(file, 70000));
  EXPECT_EQ(size_of(file), 70000);
  EXPECT_TRUE(close_and_look() == text + std::string(61000, '\0'));
}

TEST_F(Consistency, AtomicWritesOfManyPiecesAreSeenWhole) {
  create();
  OK(MPI_File_set_atomicity(file, 1));
  MPI_Datatype pieces = MPI_DATATYPE_NULL;
  OK(MPI_Type_vector(12, 1, 1000, MPI_CHAR, &pieces));
  OK(MPI_Type_commit(&pieces));
  OK(MPI_File_set_view(file, 0, MPI_CHAR, pieces, "native", MPI_INFO_NULL));
  OK(MPI_Type_free(&pieces));
  for (int round = 0; round < 6; ++round) {
    write_text(file, 0, std::string(12, own_letter()));
    const std::string seen = read_text(file, 12);
    ASSERT_EQ(seen, std::string(12, seen[0]));
  }
  OK(MPI_Barrier(MPI_COMM_WORLD));
  write_text(file, 0, rank() == ranks() - 1 ? "needs no sync" : "");
  OK(MPI_Barrier(MPI_COMM_WORLD));
  EXPECT_EQ(read_text(file), "needs no sync");
}

TEST_F(Consistency, ANameThatWasMissingIsFoundOnceAnotherRankHasMadeIt) {
  for (int round = 0; round < 4; ++round) {
    EXPECT_CLASS(MPI_File_open(MPI_COMM_WORLD, path.c_str(), MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
                 MPI_ERR_NO_SUCH_FILE);
    create(MPI_MODE_RDWR | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE);
    write_text(file, rank(), {own_letter()});
    sync_barrier_sync(file);
    ASSERT_EQ(read_text(file), letters_in_turn(1, 1));
    OK(MPI_File_close(&file));
    ASSERT_FALSE(std::filesystem::exists(on_server));
  }
}

TEST_F(Consistency, ANameMeansTheNewFileOnceTheOldOneIsPutAside) {
  const std::string aside = on_server + ".old";
  create();
  write_text(file, rank(), "-");
  OK(MPI_File_close(&file));
  if (rank() == 0) {
    std::filesystem::rename(on_server, aside);
  }
  create();
  write_text(file, rank(), {own_letter()});
  EXPECT_EQ(close_and_look(), letters_in_turn(1, 1));
  EXPECT_EQ(contents_of(aside), std::string(ranks(), '-'));
  std::filesystem::remove(aside);
}

}  // namespace
}  // namespace weft::test
