// Wrong arguments, and ranks that disagree. Needs at least two ranks.
#include "scenario.hpp"

namespace weft::test {
namespace {

class Mistakes : public testing::Test {
 protected:
  void SetUp() override { OK(MPI_Comm_dup(MPI_COMM_WORLD, &all)); }
  void TearDown() override {
    int count = 1;
    OK(MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, all));
    EXPECT_EQ(count, ranks()) << "the communicator no longer works";
    OK(MPI_Comm_free(&all));
  }

  MPI_Comm all = MPI_COMM_NULL;
  std::vector<int> first = std::vector<int>(20000, 1);
  std::vector<int> second = std::vector<int>(20000, 0);
  int* ones = first.data();
  int* zeros = second.data();
};

TEST_F(Mistakes, InRootsCountsAndTypes) {
  EXPECT_CLASS(MPI_Bcast(ones, 1, MPI_INT, ranks(), all), MPI_ERR_ROOT);
  EXPECT_CLASS(MPI_Bcast(ones, 1, MPI_INT, MPI_ROOT, all), MPI_ERR_ROOT);
  EXPECT_CLASS(MPI_Bcast(ones, -1, MPI_INT, 0, all), MPI_ERR_COUNT);
  EXPECT_CLASS(MPI_Bcast(ones, 1, MPI_DATATYPE_NULL, 0, all), MPI_ERR_TYPE);
  EXPECT_CLASS(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM);
  EXPECT_CLASS(MPI_Ibarrier(all, nullptr), MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Allgather(ones, 2, MPI_INT, zeros, 1, MPI_INT, all), MPI_ERR_TRUNCATE);
  EXPECT_CLASS(MPI_Alltoall(ones, 1, MPI_INT, zeros, ranks(), MPI_INT, all), MPI_ERR_COUNT);

  MPI_Datatype uncommitted = MPI_DATATYPE_NULL;
  OK(MPI_Type_contiguous(2, MPI_INT, &uncommitted));
  EXPECT_CLASS(MPI_Allreduce(ones, zeros, 1, uncommitted, MPI_SUM, all), MPI_ERR_TYPE);
  OK(MPI_Type_free(&uncommitted));
}

TEST_F(Mistakes, InArrays) {
  EXPECT_CLASS(MPI_Allgatherv(ones, 1, MPI_INT, zeros, nullptr, ones, MPI_INT, all), MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Allgatherv(ones, 1, MPI_INT, zeros, ones, nullptr, MPI_INT, all), MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Alltoallw(ones, ones, ones, nullptr, zeros, ones, ones, nullptr, all),
               MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Reduce_scatter(ones, zeros, nullptr, MPI_INT, MPI_SUM, all), MPI_ERR_ARG);
  std::vector<int> counts(ranks(), 1);
  counts.back() = -1;
  EXPECT_CLASS(MPI_Allgatherv(ones, 1, MPI_INT, zeros, counts.data(), ones, MPI_INT, all),
               MPI_ERR_COUNT);
  EXPECT_CLASS(MPI_Reduce_scatter(ones, zeros, counts.data(), MPI_INT, MPI_SUM, all),
               MPI_ERR_COUNT);
  const std::vector<MPI_Count> wide(ranks(), 1);
  const std::vector<MPI_Aint> far(ranks(), INT64_MAX / 2);
  EXPECT_CLASS(MPI_Allgatherv_c(ones, 1, MPI_INT, zeros, wide.data(), far.data(), MPI_INT, all),
               MPI_ERR_ARG);
}

TEST_F(Mistakes, InBuffers) {
  EXPECT_CLASS(MPI_Bcast(nullptr, 1, MPI_INT, 0, all), MPI_ERR_BUFFER);
  EXPECT_CLASS(MPI_Allgatherv(ones, 1, MPI_INT, nullptr, ones, ones, MPI_INT, all), MPI_ERR_BUFFER);
  EXPECT_CLASS(MPI_Allreduce(ones, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, all), MPI_ERR_BUFFER);
  EXPECT_CLASS(MPI_Reduce(MPI_IN_PLACE, zeros, 1, MPI_INT, MPI_SUM, (rank() + 1) % ranks(), all),
               MPI_ERR_BUFFER);
  EXPECT_CLASS(MPI_Alltoall(ones, 1, MPI_INT, ones, 1, MPI_INT, all), MPI_ERR_BUFFER);
  const int code = MPI_Allreduce(ones, ones, 1, MPI_INT, MPI_SUM, all);
  EXPECT_CLASS(code, MPI_ERR_BUFFER);
  EXPECT_NE(error_text(code).find("MPI_IN_PLACE"), std::string::npos) << error_text(code);
  OK(MPI_Allreduce(nullptr, nullptr, 0, MPI_INT, MPI_SUM, all));
}

TEST_F(Mistakes, InOperations) {
  EXPECT_CLASS(MPI_Allreduce(ones, zeros, 1, MPI_INT, MPI_OP_NULL, all), MPI_ERR_OP);
  EXPECT_CLASS(MPI_Reduce(ones, zeros, 1, MPI_INT, MPI_REPLACE, 0, all), MPI_ERR_OP);
  EXPECT_CLASS(MPI_Scan(ones, zeros, 1, MPI_FLOAT, MPI_BAND, all), MPI_ERR_OP);
}

TEST_F(Mistakes, InTheKindOfCommunicator) {
  EXPECT_CLASS(MPI_Neighbor_alltoall(ones, 1, MPI_INT, zeros, 1, MPI_INT, all), MPI_ERR_TOPOLOGY);
  MPI_Comm between = make_intercommunicator();
  EXPECT_CLASS(MPI_Scan(ones, zeros, 1, MPI_INT, MPI_SUM, between), MPI_ERR_COMM);
  EXPECT_CLASS(MPI_Allreduce(MPI_IN_PLACE, zeros, 1, MPI_INT, MPI_SUM, between), MPI_ERR_BUFFER);
  EXPECT_CLASS(MPI_Allgather(MPI_IN_PLACE, 1, MPI_INT, zeros, 1, MPI_INT, between), MPI_ERR_BUFFER);
  OK(MPI_Comm_free(&between));
}

TEST_F(Mistakes, InCancelling) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank() == 0) {
    OK(MPI_Ibarrier(all, &request));
    EXPECT_CLASS(MPI_Cancel(&request), MPI_ERR_REQUEST);
  }
  OK(MPI_Barrier(MPI_COMM_WORLD));
  if (rank() != 0) {
    OK(MPI_Ibarrier(all, &request));
  }
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

// The repeats take the communicator from messages to shared memory.
TEST_F(Mistakes, InSizesReachEveryRankWhoseResultWouldBeWrong) {
  const bool last = rank() == ranks() - 1;
  for (int repeat = 0; repeat < 15; ++repeat) {
    const int shorter = MPI_Bcast(ones, last ? 3000 : 5000, MPI_INT, 0, all);
    const int longer = MPI_Bcast(ones, last ? 2 : 1, MPI_INT, 0, all);
    if (last) {
      EXPECT_CLASS(shorter, MPI_ERR_TRUNCATE);
      EXPECT_CLASS(longer, MPI_ERR_COUNT);
    }
    const int code = MPI_Allreduce(ones, zeros, last ? 2 : 1, MPI_INT, MPI_SUM, all);
    EXPECT_NE(error_text(code).find("matching amounts of data"), std::string::npos)
        << error_text(code);
  }
}

// By messages, these lengths make different numbers of segments.
TEST_F(Mistakes, InSizesOfLongSumsReachEveryRank) {
  constexpr int segment = 1 << 18;
  std::vector<int> values(3 * segment);
  for (const int odd : {segment, 2 * segment, 3 * segment - 1}) {
    const int count = rank() == ranks() - 1 ? odd : 3 * segment;
    const int code = MPI_Allreduce(MPI_IN_PLACE, values.data(), count, MPI_INT, MPI_SUM, all);
    EXPECT_NE(error_text(code).find("matching amounts of data"), std::string::npos)
        << error_text(code);
  }
}

// The lengths lie on both sides of that from which coll_shm sends a block as a message.
TEST_F(Mistakes, InSizesOfBlocksReachTheirReceivers) {
  const bool last = rank() == ranks() - 1;
  std::vector<int> room(ranks() * 19000);
  const std::vector<int> places(ranks(), 0);
  for (int repeat = 0; repeat < 3; ++repeat) {
    for (const auto& [usual, odd] :
         {std::pair{2, 1}, {1, 2}, {19000, 1}, {1, 19000}, {19000, 18000}}) {
      const int own = last ? odd : usual;
      const int gathered = MPI_Gather(ones, own, MPI_INT, room.data(), usual, MPI_INT, 0, all);
      EXPECT_CLASS(gathered, rank() != 0   ? MPI_SUCCESS
                             : odd > usual ? MPI_ERR_TRUNCATE
                                           : MPI_ERR_COUNT);
      const std::vector<int> counts(ranks(), usual);
      const int scattered =
          MPI_Scatterv(ones, counts.data(), places.data(), MPI_INT, zeros, own, MPI_INT, 0, all);
      EXPECT_CLASS(scattered, own < usual ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    }
    const int scanned = MPI_Scan(ones, zeros, last ? 2 : 1, MPI_INT, MPI_SUM, all);
    EXPECT_CLASS(scanned, last ? MPI_ERR_COUNT : MPI_SUCCESS);
    MPI_Request request = MPI_REQUEST_NULL;
    const int started = MPI_Iallreduce(ones, zeros, last ? 2 : 1, MPI_INT, MPI_SUM, all, &request);
    const int code = started != MPI_SUCCESS ? started : MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_NE(error_text(code).find("matching amounts of data"), std::string::npos)
        << error_text(code);
  }
}

}  // namespace
}  // namespace weft::test
