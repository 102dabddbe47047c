// The hints that io_posix takes: what is reported, and what they do to the system calls.
#include "support/hints.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <vector>

#include "system_calls.hpp"
#include "test_file.hpp"

namespace weft::test {
namespace {

std::string hint_of(MPI_File file, const char* key) {
  return hints_in_use(MPI_File_get_info, file)[key];
}

/// Collective. The ranks write 64 letters each, in turns. Returns the sizes that this one writes.
std::vector<std::intptr_t> sizes_written(const TestFile& file, const HintMap& hints) {
  OK(MPI_File_set_info(file, given(hints)));
  interleave(file);
  const std::string letters(64, own_letter());
  std::vector<std::intptr_t> sizes;
  {
    const Watch watch([&](const SystemCall& call) -> Answer {
      if (call.name == "pwrite") {
        sizes.push_back(call.arguments[2]);
      }
      return std::nullopt;
    });
    OK(MPI_File_write_all(file, letters.data(), 64, MPI_CHAR, MPI_STATUS_IGNORE));
  }
  EXPECT_EQ(file.contents(), letters_in_turn(1, 64));
  return sizes;
}

TEST(Hints, AreTakenAtOpeningAndWithAViewAndLastUntilChanged) {
  const TestFile existing;
  EXPECT_EQ(hint_of(existing, "cb_buffer_size"), "1048576");
  EXPECT_EQ(hint_of(existing, "cb_nodes"), std::to_string(ranks()));
  EXPECT_EQ(hint_of(existing, "collective_buffering"), "true");

  MPI_File file = MPI_FILE_NULL;
  OK(MPI_File_open(MPI_COMM_WORLD, existing.path.c_str(), MPI_MODE_RDWR,
                   given({{"cb_buffer_size", "4096"}}), &file));
  EXPECT_EQ(hint_of(file, "cb_buffer_size"), "4096");
  OK(MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "native", given({{"cb_nodes", "1"}})));
  OK(MPI_File_set_info(file, MPI_INFO_NULL));
  EXPECT_EQ(hint_of(file, "cb_buffer_size"), "4096");
  EXPECT_EQ(hint_of(file, "cb_nodes"), "1");
  EXPECT_EQ(hint_of(existing, "cb_buffer_size"), "1048576");
  OK(MPI_File_close(&file));
}

TEST(Hints, ThatCannotBeUsedChangeNothing) {
  const TestFile file;
  const HintMap before = hints_in_use(MPI_File_get_info, file);
  for (const char* value : {"-1", "much", "4k", "99999999999999999999"}) {
    OK(MPI_File_set_info(file, given({{"cb_buffer_size", value},
                                      {"cb_nodes", value},
                                      {"cb_block_size", value},
                                      {"io_posix_small_piece", value},
                                      {"collective_buffering", value}})));
  }
  OK(MPI_File_set_info(file, given({{"cb_buffer_size", "15"}, {"cb_nodes", "0"}})));
  OK(MPI_File_set_info(file, given({{"cb_buffer_size", "1073741825"}})));
  EXPECT_EQ(hints_in_use(MPI_File_get_info, file), before);
}

TEST(Hints, SetTheWindowAndTheAggregatorsAsRankZeroGivesThem) {
  const TestFile file;
  const auto sizes = sizes_written(file, {{"cb_buffer_size", std::to_string(32 + rank())},
                                          {"cb_nodes", std::to_string(1 + rank())}});
  EXPECT_EQ(hint_of(file, "cb_buffer_size"), "32");
  if (ranks() > 1) {
    EXPECT_EQ(sizes, std::vector<std::intptr_t>(rank() == 0 ? 2 * ranks() : 0, 32));
  }
}

/// Collective. Returns the file's permissions, and then what the hint is reported as.
std::pair<int, std::string> create_with(const std::string& path, const char* permissions) {
  MPI_File file = MPI_FILE_NULL;
  OK(MPI_File_open(MPI_COMM_WORLD, path.c_str(),
                   MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE,
                   given({{"file_perm", permissions}}), &file));
  OK(MPI_File_write_at(file, rank(), "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
  struct stat facts {};
  stat(path.c_str(), &facts);
  const std::string reported = hint_of(file, "file_perm");
  OK(MPI_File_close(&file));
  return {facts.st_mode & ACCESSPERMS, reported};
}

TEST(Hints, GiveANewFileItsPermissionsOnceEveryRankHasOpenedIt) {
  using Found = std::pair<int, std::string>;
  const std::string path = name_for_job("permitted");
  const mode_t mask_before = umask(022);
  const Watch watch([&](const SystemCall& call) {
    if (struct stat facts{}; call.name == "open" && (call.arguments[1] & O_PATH) == 0 &&
                             stat(path.c_str(), &facts) == 0) {
      EXPECT_EQ(facts.st_mode & 0600, 0600U);
    }
    return Answer();
  });
  EXPECT_EQ(create_with(path, "0640"), Found(0640, "0640"));
  EXPECT_EQ(create_with(path, "777"), Found(0755, "0755"));
  EXPECT_EQ(create_with(path, "0400"), Found(0400, "0400"));
  for (const char* bad : {"0648", "rw-", "-1", "4755"}) {
    EXPECT_EQ(create_with(path, bad), Found(0644, ""));
  }
  if (rank() == 0) {
    std::ofstream(path).close();
  }
  EXPECT_EQ(create_with(path, "0400"), Found(0644, ""));
  umask(mask_before);
}

TEST(Hints, TurnGatheringOff) {
  for (const HintMap& hints :
       {HintMap{{"collective_buffering", "false"}}, HintMap{{"io_posix_small_piece", "1"}}}) {
    const TestFile file;
    OK(MPI_File_set_info(file, given({{"io_posix_mapped_piece", "0"}})));
    EXPECT_EQ(std::ssize(sizes_written(file, hints)), ranks() > 1 ? 64 : 1);
  }
}

}  // namespace
}  // namespace weft::test
