// Buffers and views that are taken a part at a time. These run with the smallest stage too.
#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "support/hints.hpp"
#include "test_file.hpp"

namespace weft::test {
namespace {

/// A type whose bytes rise and leave gaps, `depth` constructors deep. It is not committed.
MPI_Datatype random_rising_type(std::mt19937& random, int depth,
                                const std::vector<MPI_Datatype>& leaves) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  if (depth == 0) {
    OK(MPI_Type_dup(leaves[random() % leaves.size()], &type));
    return type;
  }
  const auto up_to = [&](int most) { return static_cast<int>(random() % (most + 1)); };
  std::array inner{random_rising_type(random, depth - 1, leaves),
                   random_rising_type(random, up_to(depth - 1), leaves)};
  MPI_Aint bound = 0;
  MPI_Aint extent = 0;
  OK(MPI_Type_get_extent(inner[0], &bound, &extent));
  const std::array lengths{1 + up_to(2), up_to(2)};
  const int kind = up_to(3);
  if (kind == 0) {
    OK(MPI_Type_vector(1 + up_to(3), lengths[0], lengths[0] + up_to(2), inner[0], &type));
  } else if (kind == 1) {
    OK(MPI_Type_create_resized(inner[0], 0, extent + up_to(3), &type));
  } else if (kind == 2) {
    const std::array sizes{3, 4};
    const std::array parts{1 + up_to(1), 1 + up_to(2)};
    const std::array starts{up_to(1), up_to(1)};
    OK(MPI_Type_create_subarray(2, sizes.data(), parts.data(), starts.data(), MPI_ORDER_C, inner[0],
                                &type));
  } else {
    MPI_Aint other_extent = 0;
    OK(MPI_Type_get_extent(inner[1], &bound, &other_extent));
    const std::array<MPI_Aint, 2> places{0, lengths[0] * extent + up_to(2)};
    MPI_Datatype record = MPI_DATATYPE_NULL;
    OK(MPI_Type_create_struct(2, lengths.data(), places.data(), inner.data(), &record));
    OK(MPI_Type_create_resized(record, 0, places[1] + lengths[1] * other_extent, &type));
    OK(MPI_Type_free(&record));
  }
  for (MPI_Datatype& each : inner) {
    OK(MPI_Type_free(&each));
  }
  return type;
}

struct Sizes {
  explicit Sizes(MPI_Datatype type) {
    MPI_Aint bound = 0;
    OK(MPI_Type_size(type, &size));
    OK(MPI_Type_get_extent(type, &bound, &extent));
  }

  int size = 0;
  MPI_Aint extent = 0;
};

std::string random_letters(std::mt19937& random, std::size_t size) {
  std::string letters(size, '\0');
  std::ranges::generate(letters, [&] { return static_cast<char>('A' + random() % 26); });
  return letters;
}

TEST(Staging, NestedFiletypesPutBytesWhereUnpackingDoes) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    MPI_Datatype type = random_rising_type(random, 1 + seed % 4, {MPI_CHAR});
    OK(MPI_Type_commit(&type));
    const Sizes tile(type);
    constexpr int tiles = 3;
    std::string data = random_letters(random, tiles * tile.size);
    const int skipped = random() % data.size();
    std::fill_n(data.begin(), skipped, '.');
    std::string model(tiles * tile.extent, '.');
    int position = 0;
    OK(MPI_Unpack(data.data(), data.size(), &position, model.data(), tiles, type, MPI_COMM_SELF));

    const TestFile file(std::string(model.size() * ranks(), '.'));
    file.view(rank() * model.size(), MPI_CHAR, type);
    OK((seed % 3 == 0 ? MPI_File_write_at : MPI_File_write_at_all)(
        file, skipped, &data[skipped], data.size() - skipped, MPI_CHAR, MPI_STATUS_IGNORE));
    ASSERT_EQ(file.contents().substr(rank() * model.size(), model.size()), model) << seed;
    std::string back(data.size(), '?');
    OK(MPI_File_read_at(file, 0, back.data(), back.size(), MPI_CHAR, MPI_STATUS_IGNORE));
    ASSERT_EQ(back, data) << seed;
  }
}

TEST(Staging, MixedRecordsAreConvertedAsPackingDoesUpToTheEndOfTheFile) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    MPI_Datatype type = random_rising_type(
        random, 1 + seed % 3, {MPI_CHAR, MPI_LONG, MPI_DOUBLE, MPI_SHORT_INT, MPI_WCHAR});
    OK(MPI_Type_commit(&type));
    constexpr int count = 4;
    MPI_Aint size = 0;
    OK(MPI_Pack_external_size("external32", count, type, &size));
    const std::string external = random_letters(random, size);
    const std::string blank(count * Sizes(type).extent, '.');
    std::string memory = blank;
    MPI_Aint position = 0;
    OK(MPI_Unpack_external("external32", external.data(), size, &position, memory.data(), count,
                           type));

    const TestFile file;
    file.view(rank() * size, MPI_BYTE, MPI_BYTE, "external32");
    OK(MPI_File_write_all(file, memory.data(), count, type, MPI_STATUS_IGNORE));
    ASSERT_EQ(file.contents().substr(rank() * size, size), external) << seed;
    std::string back = blank;
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    OK(MPI_File_iread_at(file, 0, back.data(), count, type, &request));
    OK(MPI_Wait(&request, &status));
    ASSERT_EQ(back, memory) << seed;

    // The file ends after one item and a byte, which is an element only if the type starts so.
    file.view(0, MPI_BYTE, MPI_BYTE, "external32");
    OK(MPI_File_set_size(file, size / count + 1));
    back = blank;
    OK(MPI_File_read(file, back.data(), count, type, &status));
    const std::size_t extent = blank.size() / count;
    ASSERT_EQ(back.substr(0, extent), memory.substr(0, extent)) << seed;
    const int extra = back.size() - extent - std::count(back.begin() + extent, back.end(), '.');
    ASSERT_LE(extra, 1) << seed;
    ASSERT_EQ(count_of(status, MPI_BYTE), Sizes(type).size + extra) << seed;
    OK(MPI_Type_free(&type));
  }
}

constexpr int many_values = 200'000;

TEST(Staging, TheProgramConvertsALongBufferInPartsFromTheirPositions) {
  static int calls = 0;
  OK(MPI_Register_datarep(
      "shorts",
      [](void* memory, MPI_Datatype, int count, void* file, MPI_Offset position, void*) -> int {
        ++calls;
        std::copy_n(static_cast<short*>(file), count, static_cast<int*>(memory) + position);
        return MPI_SUCCESS;
      },
      [](void* memory, MPI_Datatype, int count, void* file, MPI_Offset position, void*) -> int {
        ++calls;
        std::copy_n(static_cast<int*>(memory) + position, count, static_cast<short*>(file));
        return MPI_SUCCESS;
      },
      [](MPI_Datatype, MPI_Aint* extent, void*) -> int {
        *extent = sizeof(short);
        return MPI_SUCCESS;
      },
      nullptr));
  std::vector<int> values(many_values);
  std::ranges::generate(values, [next = rank()]() mutable { return next++ % 30'011; });
  const TestFile file;
  OK(MPI_File_set_info(file, given({{"io_posix_overlap", "1"}, {"cb_buffer_size", "9999"}})));
  file.view(rank() * many_values * sizeof(short), MPI_INT, MPI_INT, "shorts");
  OK(MPI_File_write_all_begin(file, values.data(), many_values, MPI_INT));
  EXPECT_GT(std::exchange(calls, 0), 1);
  OK(MPI_File_write_all_end(file, values.data(), MPI_STATUS_IGNORE));
  std::vector<int> back(many_values);
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_File_iread_at(file, 0, back.data(), many_values, MPI_INT, &request));
  EXPECT_GT(calls, 1);
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  EXPECT_TRUE(back == values);
}

TEST(Staging, AValueThatDoesNotFitLateInAGatheredWriteFailsItEverywhere) {
  std::vector<long> values(many_values / 2, 0x41414141);
  values[values.size() - 9] = rank() == ranks() - 1 ? 1L << 40 : values[0];
  const TestFile file;
  MPI_Datatype turns = MPI_DATATYPE_NULL;
  OK(MPI_Type_vector(values.size(), 1, ranks(), MPI_LONG, &turns));
  file.view(4 * rank(), MPI_LONG, turns, "external32");
  OK(MPI_File_set_info(file, given({{"cb_buffer_size", "65536"}})));
  EXPECT_CLASS(MPI_File_write_all(file, values.data(), values.size(), MPI_LONG, MPI_STATUS_IGNORE),
               MPI_ERR_CONVERSION);
  EXPECT_EQ(file.contents().find_first_not_of(std::string("A\0", 2)), std::string::npos);
  OK(MPI_File_write_all(file, values.data(), 1, MPI_LONG, MPI_STATUS_IGNORE));
}

TEST(Staging, AnAtomicAccessIsSeenWholeThroughAllItsParts) {
  constexpr int size = 300'000;
  const TestFile file(std::string(size, 'a'));
  OK(MPI_File_set_info(file, given({{"cb_buffer_size", "20000"}, {"io_posix_overlap", "1"}})));
  OK(MPI_File_set_atomicity(file, 1));
  MPI_Datatype spread = MPI_DATATYPE_NULL;
  OK(MPI_Type_vector(size / 100, 100, 101, MPI_CHAR, &spread));
  OK(MPI_Type_commit(&spread));
  for (int round = 0; round < 10; ++round) {
    std::string data(size / 100 * 101, own_letter());
    MPI_Request request = MPI_REQUEST_NULL;
    OK(round % 2 == 0 ? MPI_File_write_at(file, 0, data.data(), 1, spread, MPI_STATUS_IGNORE)
                      : MPI_File_iwrite_at(file, 0, data.data(), 1, spread, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    std::ranges::fill(data, '.');
    OK(MPI_File_read_at(file, 0, data.data(), 1, spread, MPI_STATUS_IGNORE));
    EXPECT_EQ(std::ranges::count(data, data[0]), size);
  }
  OK(MPI_Type_free(&spread));
}

}  // namespace
}  // namespace weft::test
