// The hints that io_posix takes: what is reported, and what they do to the system calls.
#include "support/hints.hpp"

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
