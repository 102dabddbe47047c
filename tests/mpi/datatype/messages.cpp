// Derived types in messages between two ranks.
#include <algorithm>
#include <numeric>

#include "arena.hpp"
#include "model.hpp"

namespace weft::test {
namespace {

int partner() {
  return rank() ^ 1;
}

MPI_Status exchange(const void* from, MPI_Count sent, MPI_Datatype sent_type, void* to,
                    MPI_Count room, MPI_Datatype room_type) {
  MPI_Status status;
  OK(MPI_Sendrecv_c(from, sent, sent_type, partner(), 0, to, room, room_type, partner(), 0,
                    MPI_COMM_WORLD, &status));
  return status;
}

TEST(Messages, MayBeSentFromItemsThatOverlap) {
  std::vector<int> values(9);
  std::iota(values.begin(), values.end(), 0);
  const Type type = make(MPI_Type_create_resized, make(MPI_Type_contiguous, 8, MPI_INT), 0, 4);
  std::vector<int> received(16);
  exchange(values.data(), 2, type.committed(), received.data(), 16, MPI_INT);
  EXPECT_EQ(received, (std::vector{0, 1, 2, 3, 4, 5, 6, 7, 1, 2, 3, 4, 5, 6, 7, 8}));
}

TEST(Messages, ThatEndInsideAnItemCountTheirElements) {
  const std::vector<int> values{1, 2, 3, 4, 5};
  const Type type = make(MPI_Type_vector, 3, 1, 2, MPI_INT).committed();
  std::vector<int> received(10, -1);
  const MPI_Status status = exchange(values.data(), 5, MPI_INT, received.data(), 2, type);
  EXPECT_EQ(received, (std::vector{1, -1, 2, -1, 3, 4, -1, 5, -1, -1}));
  int count = 0;
  OK(MPI_Get_count(&status, type, &count));
  EXPECT_EQ(count, MPI_UNDEFINED);
  OK(MPI_Get_elements(&status, type, &count));
  EXPECT_EQ(count, 5);
  OK(MPI_Get_elements(&status, MPI_DOUBLE, &count));
  EXPECT_EQ(count, MPI_UNDEFINED);
}

TEST(Messages, OfRandomTypesArriveAsTheirTypeMapsSay) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    ModelMaker random(seed);
    const Model model = random.derived();
    const MPI_Count reach = std::abs(model.extent()) + measures(model.type)[0] + 1;
    const MPI_Count count = seed % 4 == 0 ? 200000 / reach + 1 : random.count_of(model);
    const Counts places = model.byte_places(count);
    const Arena source(places, seed);
    const Arena target(places, seed + 1);
    if (!target.overlapping()) {
      exchange(source.base(), count, model.type.committed(), target.base(), count, model.type);
      EXPECT_TRUE(target.holds_only(source.gather())) << model.text;
    }
  }
}

/// Short blocks are packed, and long ones may be copied straight between the two layouts.
TEST(Messages, OutliveTheirFreedTypes) {
  constexpr int total = 1 << 18;
  for (const int block : {1, 1 << 13}) {
    std::vector<int> sent(2 * total);
    std::iota(sent.begin(), sent.end(), 0);
    std::vector<int> received(2 * total, -1);
    std::array<MPI_Request, 2> requests{};
    OK(MPI_Isend(sent.data(), 1,
                 make(MPI_Type_vector, total / block, block, 2 * block, MPI_INT).committed(),
                 partner(), 0, MPI_COMM_WORLD, &requests[0]));
    OK(MPI_Irecv(
        received.data(), 1,
        make(MPI_Type_vector, total / block / 2, 2 * block, 4 * block, MPI_INT).committed(),
        partner(), 0, MPI_COMM_WORLD, &requests[1]));
    const Type in_their_place = make(MPI_Type_vector, 5, 1, 9, MPI_CHAR).committed();
    OK(MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE));
    std::vector<int> expected(2 * total, -1);
    for (int index = 0; index < total; ++index) {
      expected[index / (2 * block) * 4 * block + index % (2 * block)] =
          index / block * 2 * block + index % block;
    }
    EXPECT_TRUE(received == expected);
  }
}

TEST(Huge, BuffersAreSwappedInPlace) {
  constexpr int count = (1 << 28) + 1;
  const auto values = std::make_unique_for_overwrite<double[]>(count);
  std::iota(values.get(), values.get() + count, rank() * 0.5);
  OK(MPI_Sendrecv_replace(values.get(), count, MPI_DOUBLE, partner(), 0, partner(), 0,
                          MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  double expected = partner() * 0.5;
  EXPECT_TRUE(std::all_of(values.get(), values.get() + count,
                          [&](double value) { return value == expected++; }));
}

}  // namespace
}  // namespace weft::test
