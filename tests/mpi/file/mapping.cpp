// Writes of close pieces, which io_posix stores into a mapping of the file.
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "pretend_nfs.hpp"
#include "test_file.hpp"

namespace weft::test {
namespace {

/// `count` pieces of `size` bytes, `stride` apart from `first` on.
struct Comb {
  long first;
  int size;
  long stride;
  int count;

  long end() const { return first + (count - 1) * stride + size; }
  static char byte_at(long offset) { return static_cast<char>(1 + offset % 251); }

  std::string data() const {
    std::string bytes;
    for (long index = 0; index < long{size} * count; ++index) {
      bytes += byte_at(first + index / size * stride + index % size);
    }
    return bytes;
  }
  /// What a file that held `before` must hold afterwards.
  std::string over(std::string before) const {
    before.resize(std::max<std::size_t>(before.size(), end()));
    for (long offset = first; offset < end(); ++offset) {
      before[offset] = (offset - first) % stride < size ? byte_at(offset) : before[offset];
    }
    return before;
  }
  void show(MPI_File file) const {
    MPI_Datatype teeth = MPI_DATATYPE_NULL;
    MPI_Datatype tile = MPI_DATATYPE_NULL;
    OK(MPI_Type_create_hvector(3, size, stride, MPI_CHAR, &teeth));
    OK(MPI_Type_create_resized(teeth, 0, 3 * stride, &tile));
    OK(MPI_Type_commit(&tile));
    OK(MPI_File_set_view(file, first, MPI_CHAR, tile, "native", MPI_INFO_NULL));
    OK(MPI_Type_free(&teeth));
    OK(MPI_Type_free(&tile));
  }
  int write(MPI_File file) const {
    show(file);
    return MPI_File_write_at(file, 0, data().data(), size * count, MPI_CHAR, MPI_STATUS_IGNORE);
  }
};

constexpr Comb usual{5, 100, 300, 1000};

/// A file of this rank's alone.
class OwnFile {
 public:
  explicit OwnFile(const std::string& contents = "", int mode = MPI_MODE_RDWR,
                   const std::string& folder = ".")
      : path(folder + "/own-" + std::to_string(getpid())) {
    std::ofstream(path) << contents;
    handle_ = open_file(path, mode | MPI_MODE_DELETE_ON_CLOSE, MPI_COMM_SELF);
  }
  OwnFile(const OwnFile&) = delete;
  ~OwnFile() { OK(MPI_File_close(&handle_)); }

  operator MPI_File() const { return handle_; }
  std::string contents() const {
    std::string bytes(std::filesystem::file_size(path), '?');
    std::ifstream(path).read(bytes.data(), std::ssize(bytes));
    return bytes;
  }

  std::string path;

 private:
  MPI_File handle_ = MPI_FILE_NULL;
};

long count_writes(Watch& watch) {
  return std::ranges::count(watch.take_names(), "pwrite");
}

bool is_mapped(const std::string& path) {
  std::ifstream maps("/proc/self/maps");
  return std::string(std::istreambuf_iterator<char>(maps), {})
             .find(std::filesystem::path(path).filename()) != std::string::npos;
}

/// Calls `disturb` once the file has its size, and before any piece is stored.
template <class Disturb>
Watch::Watcher before_storing(Disturb disturb) {
  return [disturb, done = false](const SystemCall& call) mutable -> Answer {
    if (call.name == "pread" && !std::exchange(done, true)) {
      disturb();
    }
    return std::nullopt;
  };
}

TEST(Mapping, WritesPiecesOfEverySizeIntoNewAndOldFilesWithOneCallAtMost) {
  for (const int size : {1, 3, 7, 8, 13, 16, 31, 33, 256, 4096, 65536}) {
    const Comb comb{rank() * 1001L, size, 2L * size, std::clamp(200000 / size, 8, 5000)};
    for (const std::string& before :
         {std::string(), std::string(comb.end() / 2, '.'), std::string(comb.end() + 9, '.')}) {
      const OwnFile file(before, size % 2 == 0 ? MPI_MODE_RDWR : MPI_MODE_WRONLY);
      Watch watch;
      OK(comb.write(file));
      EXPECT_LE(count_writes(watch), 1) << size;
      EXPECT_TRUE(file.contents() == comb.over(before)) << size << " over " << before.size();
    }
  }
}

TEST(Mapping, MovesOnThroughALongFileAndEndsWithClosing) {
  std::string path;
  {
    const OwnFile file;
    path = file.path;
    const Comb comb{(1L << 32) - 4321, 100, 150, 100};
    Watch watch;
    OK(comb.write(file));
    EXPECT_EQ(count_writes(watch), 1);
    EXPECT_TRUE(is_mapped(path));
    std::string back(comb.data().size(), '?');
    OK(MPI_File_read_at(file, 0, back.data(), back.size(), MPI_CHAR, MPI_STATUS_IGNORE));
    EXPECT_EQ(back, comb.data());
    EXPECT_EQ(std::filesystem::file_size(path), comb.end());
  }
  EXPECT_FALSE(is_mapped(path));
}

TEST(Mapping, LeavesLongGapsAsHoles) {
  const OwnFile file;
  MPI_Datatype row = MPI_DATATYPE_NULL;
  MPI_Datatype tile = MPI_DATATYPE_NULL;
  OK(MPI_Type_vector(50, 8, 16, MPI_CHAR, &row));
  OK(MPI_Type_create_resized(row, 0, 8 << 20, &tile));
  OK(MPI_Type_commit(&tile));
  OK(MPI_File_set_view(file, 0, MPI_CHAR, tile, "native", MPI_INFO_NULL));
  Watch watch;
  OK(MPI_File_write(file, std::string(4000, 'x').data(), 4000, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_EQ(count_writes(watch), 10);
  OK(MPI_File_sync(file));
  struct stat facts {};
  stat(file.path.c_str(), &facts);
  EXPECT_EQ(facts.st_size, (72 << 20) + 792);
  EXPECT_LT(facts.st_blocks * S_BLKSIZE, 1 << 20);
  OK(MPI_Type_free(&row));
  OK(MPI_Type_free(&tile));
}

TEST(Mapping, ServesACollectiveWriteThatLeavesGaps) {
  const std::string before(ranks() * 20000, '.');
  const TestFile file(before);
  const auto comb_of = [](int owner) { return Comb{owner * 20L, 10, ranks() * 20L, 1000}; };
  comb_of(rank()).show(file);
  Watch watch;
  OK(MPI_File_write_all(file, comb_of(rank()).data().data(), 10000, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_LE(count_writes(watch), 1);
  std::string expected = before;
  for (int owner = 0; owner < ranks(); ++owner) {
    expected = comb_of(owner).over(expected);
  }
  EXPECT_TRUE(file.contents() == expected);
}

TEST(Mapping, IsNotUsedOnNfsOrOnAnUnknownFileSystem) {
  for (const long kind : {NFS_SUPER_MAGIC, FUSE_SUPER_MAGIC, 0x0BD00BD0}) {
    Watch watch([&](const SystemCall& call) -> Answer {
      if (call.name == "fstatfs") {
        reinterpret_cast<struct statfs*>(call.arguments[1])->f_type = kind;
        return 0;
      }
      return kind == NFS_SUPER_MAGIC ? answer_as_nfs(call) : std::nullopt;
    });
    const OwnFile file;
    OK(usual.write(file));
    EXPECT_EQ(count_writes(watch), usual.count);
    EXPECT_TRUE(file.contents() == usual.over(""));
  }
}

TEST(Mapping, IsNotUsedOnAFileThatMayNotBeRead) {
  Watch watch([](const SystemCall& call) {
    const bool reads = call.name == "open" && (call.arguments[1] & O_ACCMODE) == O_RDWR;
    return reads ? refusal(EACCES) : std::nullopt;
  });
  const OwnFile file("", MPI_MODE_WRONLY);
  OK(usual.write(file));
  EXPECT_EQ(count_writes(watch), usual.count);
  EXPECT_TRUE(file.contents() == usual.over(""));
}

TEST(Mapping, TakesNoSecondDescriptorForAFileThatIsOnlyWritten) {
  const OwnFile file("", MPI_MODE_WRONLY);
  const auto descriptors = [&] {
    std::error_code closed;
    return std::ranges::count_if(
        std::filesystem::directory_iterator("/proc/self/fd"),
        [&](const auto& entry) { return std::filesystem::equivalent(entry, file.path, closed); });
  };
  const auto before = descriptors();
  OK(usual.write(file));
  EXPECT_TRUE(is_mapped(file.path));
  EXPECT_EQ(descriptors(), before);
}

TEST(Mapping, LeavesTheProgramItsAddressesUnderALimit) {
  const auto addresses_in_use = [] {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    return pages * getpagesize();
  };
  const rlim_t at_first = addresses_in_use();
  if (at_first > rlim_t{8} << 30U) {
    GTEST_SKIP() << "a sanitizer has taken too many addresses for a limit to matter";
  }
  const OwnFile file;
  std::vector<MPI_File> handles(40);
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  const rlimit lowered{at_first + (rlim_t{1} << 30U), before.rlim_max};
  setrlimit(RLIMIT_AS, &lowered);
  Watch watch;
  for (MPI_File& handle : handles) {
    handle = open_file(file.path, MPI_MODE_RDWR, MPI_COMM_SELF);
    OK(usual.write(handle));
  }
  setrlimit(RLIMIT_AS, &before);
  EXPECT_LT(addresses_in_use(), at_first + lowered.rlim_cur / 8);
  EXPECT_LE(count_writes(watch), std::ssize(handles));
  for (MPI_File& handle : handles) {
    OK(MPI_File_close(&handle));
  }
  EXPECT_TRUE(file.contents() == usual.over(""));
}

TEST(Mapping, StopsAtTheLimitOnFileSizes) {
  const OwnFile file;
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit lowered{100000, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &lowered);
  const int code = usual.write(file);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_CLASS(code, MPI_ERR_NO_SPACE);
  EXPECT_TRUE(file.contents() == usual.over("").substr(0, lowered.rlim_cur));
}

TEST(Mapping, ReportsAFileThatIsCutShortEvenIfTheSignalIsBlocked) {
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, SIGBUS);
  for (const int how : {SIG_BLOCK, SIG_UNBLOCK}) {
    pthread_sigmask(how, &mask, nullptr);
    for (const long left : {0L, usual.end() / 2, usual.end() - 1}) {
      const OwnFile file;
      const Watch watch(before_storing([&] { std::filesystem::resize_file(file.path, left); }));
      EXPECT_CLASS(usual.write(file), MPI_ERR_IO);
      EXPECT_EQ(std::filesystem::file_size(file.path), left);
      OK(usual.write(file));
      EXPECT_TRUE(file.contents() == usual.over(""));
    }
    sigset_t after;
    pthread_sigmask(SIG_BLOCK, nullptr, &after);
    EXPECT_EQ(sigismember(&after, SIGBUS), how == SIG_BLOCK ? 1 : 0);
  }
}

TEST(Mapping, LeavesTheProgramItsOwnBusErrorsAndItsHandler) {
  static volatile int empty_file = -1;
  empty_file = memfd_create("empty", 0);
  auto* page = static_cast<volatile char*>(mmap(nullptr, 1, PROT_READ, MAP_SHARED, empty_file, 0));
  const auto mend = +[](int) { std::ignore = ftruncate(empty_file, 1); };
  struct sigaction own {};
  struct sigaction before {};
  own.sa_handler = mend;
  sigaction(SIGBUS, &own, &before);
  const OwnFile file;
  char found = 1;
  const Watch watch(before_storing([&] { found = page[0]; }));
  OK(usual.write(file));
  sigaction(SIGBUS, &before, &own);
  EXPECT_EQ(found, 0);
  EXPECT_EQ(own.sa_handler, mend);
  munmap(const_cast<char*>(page), 1);
  close(empty_file);
}

TEST(Threads, ThatMapAFileReportAFullDisk) {
  const std::string folder = "small-disk-" + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  // The mount is this thread's alone, and goes with it.
  std::thread([&] {
    if (unshare(CLONE_NEWNS) != 0 ||
        mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount("small", folder.c_str(), "tmpfs", 0, "size=64k") != 0) {
      GTEST_SKIP() << "mounting a small disk needs root";
    }
    const OwnFile file("", MPI_MODE_RDWR, folder);
    EXPECT_CLASS(usual.write(file), MPI_ERR_NO_SPACE);
    EXPECT_TRUE(is_mapped(file.path));
  }).join();
  std::filesystem::remove(folder);
}

/// Each rank has four lanes of a file that grows meanwhile, and a thread and a handle for each.
TEST(Threads, ThatWriteEachOthersGapsInEveryWayLoseNothing) {
  for (const int size : {3, 200, 333}) {
    const TestFile shared;
    const auto lane = [&](int index) {
      return Comb{(4L * rank() + index) * size, size, 4L * ranks() * size, 120};
    };
    const auto in_parts = [&](int index, int pieces, auto write) {
      const Comb comb = lane(index);
      const std::string data = comb.data();
      for (int first = 0; first < comb.count; first += pieces) {
        write(comb.first + first * comb.stride, first * size, &data[first * size], pieces * size);
      }
    };
    MPI_File separate = open_file(shared.path, MPI_MODE_WRONLY, MPI_COMM_SELF);
    MPI_File plain = open_file(shared.path, MPI_MODE_WRONLY, MPI_COMM_SELF);
    const int descriptor = open(shared.path.c_str(), O_WRONLY);
    lane(0).show(shared);
    lane(1).show(separate);
    OK(MPI_Barrier(MPI_COMM_WORLD));
    {
      const std::jthread through_the_view([&] {
        in_parts(0, 20, [&](long, long position, const char* data, int count) {
          OK((size == 200 ? MPI_File_write_at_all : MPI_File_write_at)(
              shared, position, data, count, MPI_CHAR, MPI_STATUS_IGNORE));
        });
      });
      const std::jthread by_the_shared_pointer([&] {
        in_parts(1, 5, [&](long, long, const char* data, int count) {
          OK(MPI_File_write_shared(separate, data, count, MPI_CHAR, MPI_STATUS_IGNORE));
        });
      });
      const std::jthread contiguously([&] {
        in_parts(2, 1, [&](long offset, long, const char* data, int count) {
          OK(MPI_File_write_at(plain, offset, data, count, MPI_CHAR, MPI_STATUS_IGNORE));
        });
      });
      in_parts(3, 1, [&](long offset, long, const char* data, int count) {
        EXPECT_EQ(pwrite(descriptor, data, count, offset), count);
      });
    }
    EXPECT_TRUE(is_mapped(shared.path));
    close(descriptor);
    OK(MPI_File_close(&plain));
    OK(MPI_File_close(&separate));
    EXPECT_TRUE(shared.contents() == (Comb{0, 1, 1, 480 * ranks() * size}.data())) << size;
  }
}

}  // namespace
}  // namespace weft::test
