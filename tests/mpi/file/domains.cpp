// The stripes of a file, and which ranks write which of its bytes in a gathered write.
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <set>

#include "pretend_lustre.hpp"
#include "support/hints.hpp"
#include "test_file.hpp"

namespace weft::test {
namespace {

constexpr int stripe = 64 << 10;

struct Write {
  std::int64_t rank;
  std::int64_t begin;
  std::int64_t end;
};

std::string hint_of_file(MPI_File file, const char* key) {
  return hints_in_use(MPI_File_get_info, file)[key];
}

/// Collective. What was written by the system calls of every rank.
std::vector<Write> writes_of_all(const std::vector<Write>& own) {
  const int size = own.size() * sizeof(Write);
  std::vector<int> sizes(ranks());
  std::vector<int> places{0};
  OK(MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, MPI_COMM_WORLD));
  for (const int each : sizes) {
    places.push_back(places.back() + each);
  }
  std::vector<Write> all(places.back() / sizeof(Write));
  OK(MPI_Allgatherv(own.data(), size, MPI_BYTE, all.data(), sizes.data(), places.data(), MPI_BYTE,
                    MPI_COMM_WORLD));
  return all;
}

/// The ranks that write into each unit of the file.
std::map<std::int64_t, int> writers_by_unit(const std::vector<Write>& writes, int unit) {
  std::map<std::int64_t, int> writers;
  for (const Write& write : writes) {
    for (std::int64_t index = write.begin / unit; index * unit < write.end; ++index) {
      EXPECT_EQ(writers.emplace(index, write.rank).first->second, write.rank)
          << "two ranks write into unit " << index;
    }
  }
  return writers;
}

std::set<int> writers_of(const std::vector<Write>& writes) {
  std::set<int> writers;
  for (const Write& write : writes) {
    writers.insert(write.rank);
  }
  return writers;
}

class Domains : public testing::Test {
 protected:
  void SetUp() override {
    if (ranks() == 1) {
      GTEST_SKIP() << "it needs two ranks";
    }
  }

  /// Collective. The ranks write about `bytes` in turns of `piece`, from an odd offset on.
  std::vector<Write> write_in_turns(const TestFile& file, const HintMap& hints, int piece,
                                    int bytes) {
    const int turns = bytes / (piece * ranks()) + 1;
    OK(MPI_File_set_info(file, given(hints)));
    interleave(file, piece);
    const std::string letters(turns * piece, own_letter());
    own_writes.clear();
    OK(MPI_File_write_at_all(file, piece, letters.data(), letters.size(), MPI_CHAR,
                             MPI_STATUS_IGNORE));
    EXPECT_TRUE(file.contents() ==
                std::string(piece * ranks(), '\0') + letters_in_turn(piece, turns));
    return writes_of_all(own_writes);
  }

  Answer answer(const SystemCall& call) {
    if (call.name == "pwrite") {
      own_writes.push_back({rank(), call.arguments[3], call.arguments[3] + call.arguments[2]});
    }
    if (call.name == "fstat") {
      auto* facts = reinterpret_cast<struct stat*>(call.arguments[1]);
      const int result = fstat(call.arguments[0], facts);
      facts->st_blksize = block_size;
      return result;
    }
    return lustre ? lustre->answer(call) : std::nullopt;
  }

  int block_size = 512;
  std::optional<PretendLustre> lustre;
  std::vector<Write> own_writes;
  Watch watch{[this](const SystemCall& call) { return answer(call); }};
};

TEST_F(Domains, AreWholeBlocksOfTheFileSystemWhateverTheBuffer) {
  for (const int buffer : {100, 512, 1300}) {
    const TestFile file;
    const auto writes =
        write_in_turns(file, {{"cb_buffer_size", std::to_string(buffer)}}, 7, 1024 * (ranks() + 1));
    writers_by_unit(writes, block_size);
    EXPECT_EQ(std::ssize(writers_of(writes)), ranks());
    EXPECT_EQ(hint_of_file(file, "cb_block_size"), buffer < 1024 ? "512" : "1024");
    for (const Write& write : writes) {
      EXPECT_LE(write.end - write.begin, buffer);
    }
  }
}

TEST_F(Domains, AreTheHintedBlocksInTurn) {
  const TestFile file;
  const auto writes = write_in_turns(file, {{"cb_block_size", "1025"}, {"cb_nodes", "2"}}, 3, 9000);
  EXPECT_EQ(hint_of_file(file, "cb_block_size"), "1536");
  const std::map<std::int64_t, int> writers = writers_by_unit(writes, 1536);
  for (const auto& [block, writer] : writers) {
    EXPECT_EQ(writer == 0, block % 2 == 0);
  }
  EXPECT_EQ(writers_of(writes).size(), 2U);
}

TEST_F(Domains, GoToEveryNodeBeforeOneHasTwo) {
  MPI_Comm node = MPI_COMM_NULL;
  OK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  int node_size = 0;
  OK(MPI_Comm_size(node, &node_size));
  for (int wanted = 1; wanted <= ranks(); ++wanted) {
    const TestFile file;
    const auto writes = write_in_turns(
        file, {{"cb_block_size", "512"}, {"cb_nodes", std::to_string(wanted)}}, 5, 1024 * ranks());
    EXPECT_EQ(std::ssize(writers_of(writes)), wanted);
    int here = own_writes.empty() ? 0 : 1;
    int most = 0;
    OK(MPI_Allreduce(MPI_IN_PLACE, &here, 1, MPI_INT, MPI_SUM, node));
    OK(MPI_Allreduce(&here, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD));
    EXPECT_GE(here, std::min(most - 1, node_size)) << wanted << " aggregators";
  }
  OK(MPI_Comm_free(&node));
}

TEST_F(Domains, AreWholeStripesOfTheSameTargets) {
  lustre.emplace();
  for (const int targets : {2, 3, 5}) {
    for (const int wanted : {2, ranks()}) {
      lustre->layout = plain_layout({stripe, static_cast<std::uint16_t>(targets)});
      const TestFile file;
      const auto writes =
          write_in_turns(file, {{"cb_nodes", std::to_string(wanted)}}, 40'000, 14 * stripe);
      const int in_use = wanted > targets ? wanted / targets * targets : wanted;
      EXPECT_EQ(hint_of_file(file, "cb_nodes"), std::to_string(in_use));
      EXPECT_EQ(std::ssize(writers_of(writes)), in_use);
      std::set<std::pair<int, int>> contacts;
      for (const auto& [index, writer] : writers_by_unit(writes, stripe)) {
        contacts.emplace(writer, index % targets);
      }
      EXPECT_EQ(std::ssize(contacts), std::max(in_use, targets));
    }
  }
}

TEST_F(Domains, TakeContiguousWritesThatShareAStripe) {
  lustre.emplace();
  const TestFile file;
  const std::string letters(100, own_letter());
  OK(MPI_File_write_at_all(file, 100 * rank(), letters.data(), 100, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_EQ(own_writes.size(), rank() == 0 ? 1U : 0U);
  EXPECT_EQ(file.contents(), letters_in_turn(100, 1));
}

/// Ranks have no data for most windows, and pieces so uneven that a window takes several parcels.
TEST_F(Domains, TakeUnevenPiecesAndLeaveTheGaps) {
  const auto owner_of = [](int offset) {
    const int scatter = offset * 2654435761U >> 20U;
    return offset / 20'000 % 3 == 1 || scatter % 3 == 0 ? -1
                                                        : (offset / 30'000 + scatter % 2) % ranks();
  };
  std::string model(200'000, '.');
  const TestFile file(model);
  std::vector<int> places;
  std::string own;
  for (int offset = 0; offset < std::ssize(model); ++offset) {
    model[offset] = owner_of(offset) < 0 ? '.' : static_cast<char>('A' + offset % 23);
    if (owner_of(offset) == rank()) {
      places.push_back(offset);
      own += model[offset];
    }
  }
  MPI_Datatype type = MPI_DATATYPE_NULL;
  OK(MPI_Type_create_indexed_block(places.size(), 1, places.data(), MPI_CHAR, &type));
  file.view(0, MPI_CHAR, type);
  OK(MPI_File_set_info(file, given({{"cb_buffer_size", "16384"}, {"cb_nodes", "3"}})));
  OK(MPI_File_write_all(file, own.data(), own.size(), MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_TRUE(file.contents() == model);
  EXPECT_LE(writers_of(writes_of_all(own_writes)).size(), 3U);
}

class Striping : public testing::Test {
 protected:
  using Found = std::pair<std::string, std::string>;

  /// Collective. Returns the size and the count that are reported.
  static Found open_with(const HintMap& hints, const std::string& path = name_for_job("striped"),
                         int mode = MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE) {
    MPI_File file = MPI_FILE_NULL;
    OK(MPI_File_open(MPI_COMM_WORLD, path.c_str(), MPI_MODE_RDWR | MPI_MODE_CREATE | mode,
                     given(hints), &file));
    OK(MPI_File_set_info(file, given({{"striping_unit", "6553600"}, {"striping_factor", "9"}})));
    Found found{hint_of_file(file, "striping_unit"), hint_of_file(file, "striping_factor")};
    OK(MPI_File_close(&file));
    return found;
  }

  PretendLustre lustre;
  bool on_lustre = true;
  Watch watch{
      [this](const SystemCall& call) { return on_lustre ? lustre.answer(call) : Answer(); }};
};

TEST_F(Striping, IsSetForANewFileAsRankZeroAsks) {
  EXPECT_EQ(open_with({{"striping_unit", std::to_string(stripe * (2 + rank()))},
                       {"striping_factor", std::to_string(3 + rank())}}),
            Found("131072", "3"));
  EXPECT_EQ(lustre.requests, rank() == 0 ? 1 : 0);
  EXPECT_EQ(open_with({{"striping_factor", "-1"}}), Found("1048576", "5"));
}

TEST_F(Striping, ThatCannotBeHadLeavesTheDefault) {
  for (const char* bad : {"0", "-2", "65537", "4294967296", "wide"}) {
    EXPECT_EQ(open_with({{"striping_unit", bad}, {"striping_factor", bad}}), Found("1048576", "1"));
  }
  EXPECT_EQ(lustre.requests, 0);
  lustre.refuses = true;
  EXPECT_EQ(open_with({{"striping_factor", "2"}}), Found("1048576", "1"));
  on_lustre = false;
  EXPECT_EQ(open_with({{"striping_unit", "65536"}, {"striping_factor", "2"}}), Found("", ""));
}

TEST_F(Striping, OfAFileThatExistsIsAskedForAndKept) {
  const TestFile existing;
  const auto found_in = [&](const std::string& layout) {
    lustre.layout = layout;
    return open_with({{"striping_factor", "2"}}, existing.path, 0);
  };
  EXPECT_EQ(found_in(plain_layout({stripe, 7})), Found("65536", "7"));
  EXPECT_EQ(found_in(composite_layout({{stripe, 1}, {4 << 20, 8}})), Found("4194304", "8"));
  EXPECT_EQ(found_in(composite_layout({{stripe, 1}, {stripe, UINT16_MAX}})), Found("65536", ""));
  EXPECT_EQ(found_in(composite_layout({{stripe, 1}, {stripe, 2}}).substr(0, 100)), Found("", ""));
  EXPECT_EQ(lustre.requests, 0);
  MPI_File file = MPI_FILE_NULL;
  EXPECT_CLASS(MPI_File_open(MPI_COMM_WORLD, existing.path.c_str(),
                             MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL,
                             given({{"striping_factor", "2"}}), &file),
               MPI_ERR_FILE_EXISTS);
}

}  // namespace
}  // namespace weft::test
