// Puts and gets of many sizes and shapes.
#include <array>
#include <numeric>
#include <random>

#include "test_window.hpp"

namespace weft::test {
namespace {

ON_EVERY_FLAVOR(Transfers);

TEST_P(Transfers, MoveExactlyTheirBytes) {
  constexpr int largest = 1'200'001;
  const TestWindow window(GetParam(), largest + 8);
  static const std::vector<char> pattern = [] {
    std::vector<char> bytes(largest + 64);
    std::generate(bytes.begin(), bytes.end(), std::minstd_rand());
    return bytes;
  }();
  const LockAll epoch(window);
  const int target = next_rank();
  for (const int size : {1, 4, 7, 8, 9, 1007, 1009, 4096, 4097, 32'737, 65'537, largest}) {
    const MPI_Aint at = window.at(target, size % 7);
    OK(MPI_Put(&pattern[rank()], size, MPI_BYTE, target, at, size, MPI_BYTE, window));
    OK(MPI_Win_flush(target, window));
    window.settle();
    const char* own = window.own<char>() + size % 7;
    EXPECT_EQ(std::memcmp(own, &pattern[previous_rank()], size), 0) << size;
    EXPECT_EQ(own[size], 0) << size;

    std::vector<char> back(size + 1, 'x');
    OK(MPI_Get(back.data(), size + 1, MPI_BYTE, target, at, size, MPI_BYTE, window));
    OK(MPI_Win_flush_local(target, window));
    EXPECT_EQ(std::memcmp(back.data(), &pattern[rank()], size), 0) << size;
    EXPECT_EQ(back[size], 'x');
    window.settle();
    std::memset(window.own<char>(), 0, size + 8);
    window.settle();
  }
}

TEST_P(Transfers, TakeAStructOfSeveralTypes) {
  struct Particle {
    char kind;
    double mass;
    int untouched;
  };
  const std::array lengths{1, 1};
  const std::array<MPI_Aint, 2> places{offsetof(Particle, kind), offsetof(Particle, mass)};
  const std::array types{MPI_CHAR, MPI_DOUBLE};
  const Committed fields(MPI_Type_create_struct, 2, lengths.data(), places.data(), types.data());
  const Committed particle(MPI_Type_create_resized, MPI_Datatype{fields}, 0, sizeof(Particle));
  constexpr int count = 9000;
  const TestWindow window(GetParam(), count * sizeof(Particle));
  std::vector<Particle> sent(count);
  for (int index = 0; index < count; ++index) {
    sent[index] = {static_cast<char>(index), index + 0.5, -1};
  }
  OK(MPI_Win_fence(0, window));
  OK(MPI_Put(sent.data(), count, particle, next_rank(), window.at(next_rank()), count, particle,
             window));
  OK(MPI_Win_fence(0, window));
  for (int index = 0; index < count; ++index) {
    const Particle& got = window.own<Particle>()[index];
    ASSERT_TRUE(got.kind == sent[index].kind && got.mass == index + 0.5 && got.untouched == 0);
  }
}

TEST_P(Transfers, TakeATypeWhoseDescriptionIsLongerThanAMessage) {
  constexpr int count = 30'000;
  const TestWindow window(GetParam(), count * sizeof(int));
  std::vector<int> places(count);
  std::iota(places.begin(), places.end(), 0);
  std::shuffle(places.begin(), places.end(), std::minstd_rand());
  const Committed shuffled(MPI_Type_create_indexed_block, count, 1, places.data(), MPI_INT);
  OK(MPI_Win_fence(0, window));
  OK(MPI_Put(places.data(), count, MPI_INT, next_rank(), window.at(next_rank()), 1, shuffled,
             window));
  OK(MPI_Win_fence(0, window));
  std::sort(places.begin(), places.end());
  EXPECT_EQ(std::memcmp(places.data(), window.own<int>(), count * sizeof(int)), 0);
}

/// The way of Global Arrays: a stream of requests on patches, each with a type that is freed at
/// once.
TEST_P(Transfers, RequestsOutliveTheirTypes) {
  constexpr int side = 24;
  constexpr int plane = side * side;
  // Plane 0 takes everybody's sums, and each rank has one more to itself.
  const TestWindow window(GetParam(), (ranks() + 1) * plane * sizeof(double));
  std::vector<double> sums(ranks() * plane);
  std::vector<double> written(ranks() * plane);
  std::minstd_rand random(rank() + 1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  {
    const LockAll epoch(window);
    for (int step = 0; step < 600; ++step) {
      const std::array sizes{side, side};
      const std::array starts{below(side), below(side)};
      const std::array lengths{1 + below(side - starts[0]), 1 + below(side - starts[1])};
      const int count = lengths[0] * lengths[1];
      const int target = below(ranks());
      const int kind = step % 3;
      const MPI_Aint at = window.at(target, kind == 0 ? 0 : (rank() + 1) * plane * sizeof(double));
      std::vector<double> data(count);
      std::iota(data.begin(), data.end(), step);
      MPI_Request request = MPI_REQUEST_NULL;
      {
        const Committed patch(MPI_Type_create_subarray, 2, sizes.data(), lengths.data(),
                              starts.data(), MPI_ORDER_C, MPI_DOUBLE);
        const Committed packed(MPI_Type_vector, 1, count, count, MPI_DOUBLE);
        void* base = data.data();
        OK(kind == 0
               ? MPI_Raccumulate(base, 1, packed, target, at, 1, patch, MPI_SUM, window, &request)
           : kind == 1 ? MPI_Rput(base, 1, packed, target, at, 1, patch, window, &request)
                       : MPI_Rget(base, 1, packed, target, at, 1, patch, window, &request));
      }
      OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
      for (int index = 0; index < count; ++index) {
        const int cell = target * plane + (starts[0] + index / lengths[1]) * side + starts[1] +
                         index % lengths[1];
        sums[cell] += kind == 0 ? data[index] : 0;
        written[cell] = kind == 1 ? data[index] : written[cell];
        ASSERT_TRUE(kind != 2 || data[index] == written[cell]) << "step " << step;
      }
      std::fill(data.begin(), data.end(), -1);
      if (kind == 1) {
        OK(MPI_Win_flush(target, window));
      }
    }
  }
  OK(MPI_Allreduce(MPI_IN_PLACE, sums.data(), sums.size(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
  window.settle();
  EXPECT_TRUE(
      std::equal(window.own<double>(), window.own<double>() + plane, &sums[rank() * plane]));
}

}  // namespace
}  // namespace weft::test
