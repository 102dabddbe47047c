// What only coll_shm does: its memory passing to later communicators, and its lanes for requests.
// Needs at least two ranks on one node.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "scenario.hpp"
#include "window/counter.hpp"

namespace weft::test {
namespace {

using namespace std::chrono_literals;

/// A sum in place, whose result is known.
struct Sum {
  Sum(int count, int seed) : values(count), stamp(seed) { fill(); }

  void fill() { std::iota(values.begin(), values.end(), ++stamp + rank()); }
  void start(MPI_Comm communicator) {
    OK(MPI_Iallreduce(MPI_IN_PLACE, values.data(), values.size(), MPI_INT, MPI_SUM, communicator,
                      &request));
  }
  void prepare(MPI_Comm communicator) {
    OK(MPI_Allreduce_init(MPI_IN_PLACE, values.data(), values.size(), MPI_INT, MPI_SUM,
                          communicator, MPI_INFO_NULL, &request));
  }
  void run(MPI_Comm communicator) {
    OK(MPI_Allreduce(MPI_IN_PLACE, values.data(), values.size(), MPI_INT, MPI_SUM, communicator));
    finish();
  }
  void finish() {
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    const int size = ranks();
    for (int index = 0; index < std::ssize(values); ++index) {
      ASSERT_EQ(values[index], (stamp + index) * size + size * (size - 1) / 2) << index;
    }
  }

  std::vector<int> values;
  int stamp;
  MPI_Request request = MPI_REQUEST_NULL;
};

TEST(SharedMemory, PassesToLaterCommunicatorsWhateverTheirOrder) {
  const Counter reuses("coll_shm_reuses");
  constexpr int generations = 6;
  for (int generation = 0; generation < generations; ++generation) {
    MPI_Comm communicator = MPI_COMM_NULL;
    const int key = rank() == 0 ? -ranks() : generation % 2 == 0 ? rank() : -rank();
    OK(MPI_Comm_split(MPI_COMM_WORLD, 0, key, &communicator));
    for (int call = 0; call < 18 + generation; ++call) {
      Sum(call % 2 == 0 ? 2 : 900, 100 * generation + call).run(communicator);
    }
    // Each generation leaves another lane furthest on.
    for (int call = 0; call < (generation % 2 == 0 ? 40 : 1); ++call) {
      Sum sum(3, generation + call);
      call % 2 == 0 ? sum.start(communicator) : sum.prepare(communicator);
      if (call % 2 != 0) {
        OK(MPI_Start(&sum.request));
      }
      sum.finish();
      if (call % 2 != 0) {
        OK(MPI_Request_free(&sum.request));
      }
    }
    OK(MPI_Comm_free(&communicator));
  }
  EXPECT_GE(reuses.value(), rank() == 0 ? generations - 1 : 0);
}

TEST(SharedMemory, ServesManyRequestsAtOnceBesideBlockingCallsAndRanksThatLag) {
  MPI_Comm communicator = make_seasoned();
  const Counter requests("coll_shm_requests");
  std::mt19937 shared(3);
  std::mt19937 own(rank());
  constexpr int calls = 80;
  std::vector<Sum> sums;
  sums.reserve(calls);
  for (int call = 0; call < calls; ++call) {
    const int count = 1 + shared() % (call % 9 == 8 ? 20000 : call % 2 == 0 ? 500 : 20);
    sums.emplace_back(count, call).start(communicator);
    if (shared() % 16 == 0) {
      Sum(count, -call).run(communicator);
    }
    if (own() % 60 == 0) {
      std::this_thread::sleep_for(3ms);
    }
  }
  std::vector<int> order(calls);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), own);
  OK(MPI_Comm_free(&communicator));
  for (const int call : order) {
    sums[call].finish();
  }
  EXPECT_EQ(requests.value(), calls);
}

// Rank 0 makes no MPI call until all the others have their results, which a window tells it.
TEST(SharedMemory, ShortRequestsNeedNoMoreOfARankThatHasStartedThem) {
  MPI_Comm communicator = make_seasoned();
  int* done = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Aint size = 0;
  int unit = 0;
  OK(MPI_Win_allocate_shared(rank() == 0 ? sizeof(int) : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &done,
                             &window));
  OK(MPI_Win_shared_query(window, 0, &size, &unit, &done));
  const std::atomic_ref finished(*done);
  if (rank() == 0) {
    finished = 0;
  }
  std::array sums{Sum(1, 1), Sum(100, 2), Sum(5, 3)};
  for (Sum& sum : sums) {
    if (rank() == 0) {
      sum.start(communicator);
    }
  }
  while (rank() == 0 && finished != ranks() - 1) {
    std::this_thread::sleep_for(1ms);
  }
  for (Sum& sum : sums) {
    if (rank() != 0) {
      sum.start(communicator);
    }
    sum.finish();
  }
  ++finished;
  OK(MPI_Win_free(&window));
  OK(MPI_Comm_free(&communicator));
}

// Ranks free their plans at different times, and must still agree on which later ones get a lane.
TEST(SharedMemory, PersistentCallsTakeTurnsAtTheLanesAndStartInAnyOrder) {
  MPI_Comm communicator = make_seasoned();
  const Counter requests("coll_shm_requests");
  constexpr int calls = 7;
  constexpr int waves = 6;
  for (int wave = 0; wave < waves; ++wave) {
    std::vector<Sum> sums;
    sums.reserve(calls);
    for (int call = 0; call < calls; ++call) {
      sums.emplace_back(call % 3 == 0 ? 9000 : call, wave).prepare(communicator);
    }
    for (int pass = 0; pass < 3; ++pass) {
      for (int turn = 0; turn < calls; ++turn) {
        Sum& sum = sums[(turn + rank() * (pass + 1)) % calls];
        sum.fill();
        OK(MPI_Start(&sum.request));
      }
      std::ranges::for_each(sums, &Sum::finish);
    }
    std::this_thread::sleep_for(rank() == wave % ranks() ? 2ms : 0ms);
    for (Sum& sum : sums) {
      OK(MPI_Request_free(&sum.request));
    }
    if (wave % 2 != 0) {
      OK(MPI_Barrier(communicator));
    }
  }
  long served[2] = {requests.value(), -requests.value()};
  OK(MPI_Allreduce(MPI_IN_PLACE, served, 2, MPI_LONG, MPI_MAX, MPI_COMM_WORLD));
  EXPECT_EQ(served[0], -served[1]);
  EXPECT_GE(served[0], 4 * waves / 2);
  EXPECT_LT(served[0], calls * waves);
  OK(MPI_Comm_free(&communicator));
}

TEST(SharedMemory, MayComeBetweenTwoRanksStartsOfOneRequest) {
  MPI_Comm communicator = MPI_COMM_NULL;
  OK(MPI_Comm_dup(MPI_COMM_WORLD, &communicator));
  const Counter communicators("coll_shm_communicators");
  for (int call = 0; call < 20; ++call) {
    Sum sum(2, call);
    if (rank() == 0) {
      sum.start(communicator);
    }
    OK(MPI_Barrier(communicator));
    if (rank() != 0) {
      sum.start(communicator);
    }
    sum.finish();
  }
  EXPECT_EQ(communicators.value(), 1);
  OK(MPI_Comm_free(&communicator));
}

/// The results of each kind of reduction, over values whose sum depends on the brackets.
std::vector<double> inexact_sums(MPI_Comm communicator, int count) {
  std::mt19937 own(rank());
  std::vector<double> mine(count * ranks());
  for (double& value : mine) {
    value = std::ldexp(static_cast<double>(own()) / 3, static_cast<int>(own() % 30));
  }
  std::vector<double> all(5 * count);
  const auto part = [&](int index) { return all.data() + index * count; };
  OK(MPI_Allreduce(mine.data(), part(0), count, MPI_DOUBLE, MPI_SUM, communicator));
  OK(MPI_Reduce_scatter_block(mine.data(), part(1), count, MPI_DOUBLE, MPI_SUM, communicator));
  OK(MPI_Scan(mine.data(), part(2), count, MPI_DOUBLE, MPI_SUM, communicator));
  OK(MPI_Exscan(mine.data(), part(3), count, MPI_DOUBLE, MPI_SUM, communicator));
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_Iallreduce(mine.data(), part(4), count, MPI_DOUBLE, MPI_SUM, communicator, &request));
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  return all;
}

TEST(SharedMemory, GivesTheBitsThatMessagesDo) {
  MPI_Comm seasoned = make_seasoned();
  for (const int count : {20, 9000}) {
    MPI_Comm young = MPI_COMM_NULL;
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &young));
    const Counter requests("coll_shm_requests");
    const std::vector<double> by_messages = inexact_sums(young, count);
    EXPECT_EQ(requests.value(), 0);
    EXPECT_TRUE(inexact_sums(seasoned, count) == by_messages);
    EXPECT_EQ(requests.value(), 1);
    OK(MPI_Comm_free(&young));
  }
  OK(MPI_Comm_free(&seasoned));
}

// Only the last rank is late, and nobody needs anything of it.
TEST(SharedMemory, NobodyWaitsForARankWhoseDataItDoesNotNeed) {
  MPI_Comm communicator = make_seasoned();
  const int last = ranks() - 1;
  std::vector<int> counts(ranks(), rank() == last ? 0 : 1);
  counts[last] = 0;
  std::vector<int> places(ranks());
  std::iota(places.begin(), places.end(), 0);
  const std::vector<int> out(ranks(), rank() + 1);
  std::vector<int> in(ranks());
  int value = 0;
  for (int other = 0; rank() == last && other < last; ++other) {
    OK(MPI_Recv(nullptr, 0, MPI_INT, other, 0, communicator, MPI_STATUS_IGNORE));
  }
  OK(MPI_Scan(out.data(), &value, 1, MPI_INT, MPI_SUM, communicator));
  EXPECT_EQ(value, (rank() + 1) * (rank() + 2) / 2);
  OK(MPI_Scatter(places.data(), 1, MPI_INT, &value, 1, MPI_INT, 0, communicator));
  EXPECT_EQ(value, rank());
  OK(MPI_Alltoallv(out.data(), counts.data(), places.data(), MPI_INT, in.data(), counts.data(),
                   places.data(), MPI_INT, communicator));
  EXPECT_EQ(in[last - 1], rank() == last ? 0 : last);
  OK(MPI_Gather(out.data(), 1, MPI_INT, in.data(), 1, MPI_INT, last, communicator));
  OK(MPI_Send(nullptr, 0, MPI_INT, rank() == last ? MPI_PROC_NULL : last, 0, communicator));
  if (rank() == last) {
    EXPECT_EQ(std::accumulate(in.begin(), in.end(), 0), ranks() * (ranks() + 1) / 2);
  }
  OK(MPI_Comm_free(&communicator));
}

// Between two ranks, places are traded. One that flows mostly one way drains a rank of them.
TEST(SharedMemory, CarriesLopsidedExchangesOfManyPieces) {
  MPI_Comm communicator = make_seasoned();
  std::mt19937 shared(11);
  constexpr std::array lengths{0, 3, 900, 17000, 90001};
  const int next = (rank() + 1) % ranks();
  const int previous = (rank() + ranks() - 1) % ranks();
  for (int call = 0; call < 100 / ranks(); ++call) {
    std::vector<int> given(ranks());
    std::ranges::generate(given, [&] { return lengths.at(shared() % lengths.size()); });
    std::vector<int> places(ranks());
    std::exclusive_scan(given.begin(), given.end(), places.begin(), 0);
    std::vector<int> all(places.back() + given.back());
    std::iota(all.begin(), all.end(), call);
    const int* mine = all.data() + places[rank()];

    std::vector<int> in(all.size(), -1);
    OK(MPI_Allgatherv(mine, given[rank()], MPI_INT, in.data(), given.data(), places.data(), MPI_INT,
                      communicator));
    ASSERT_TRUE(in == all) << call;

    std::vector<int> sent(ranks());
    std::vector<int> received(ranks());
    const std::vector<int> zeros(ranks());
    sent[next] = given[rank()];
    received[previous] = given[previous];
    in.assign(given[previous], -1);
    OK(MPI_Alltoallv(mine, sent.data(), zeros.data(), MPI_INT, in.data(), received.data(),
                     zeros.data(), MPI_INT, communicator));
    ASSERT_TRUE(std::equal(in.begin(), in.end(), all.begin() + places[previous])) << call;
    Sum(1 + shared() % 3000, call).run(communicator);
  }
  OK(MPI_Comm_free(&communicator));
}

// It comes last, as it spends the process's allowance.
TEST(SharedMemory, ComesToManyCommunicatorsOnlyAsTheirCallsEarnIt) {
  const Counter granted("coll_shm_communicators");
  std::vector<MPI_Comm> communicators(30);
  std::ranges::generate(communicators, make_seasoned);
  const long at_first = granted.value();
  EXPECT_LT(at_first, std::ssize(communicators));
  // Many ranks would take long over these.
  for (int call = 0; ranks() == 2 && call < 10000; ++call) {
    Sum(1, call).run(communicators.back());
  }
  EXPECT_EQ(granted.value(), at_first + (ranks() == 2 ? 1 : 0));
  for (MPI_Comm& communicator : communicators) {
    OK(MPI_Comm_free(&communicator));
  }
}

// Needs coll_shm_stores=streaming.
TEST(Streaming, StoresCarryLongPostsOfAnyAlignment) {
  MPI_Comm communicator = make_seasoned();
  const Counter streamed("coll_shm_streamed_copies");
  for (const int count : {7001, 50003}) {
    const long before = streamed.value();
    Sum(count, count).run(communicator);
    EXPECT_GT(streamed.value(), before);
  }
  OK(MPI_Comm_free(&communicator));
}

}  // namespace
}  // namespace weft::test
