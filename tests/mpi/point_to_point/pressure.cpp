// Senders that outrun their receivers, ranks that sleep, and threads that all talk at once.
#include <chrono>
#include <numeric>
#include <random>
#include <thread>

#include "messages.hpp"

namespace weft::test {
namespace {

TEST(Pressure, AFloodOfUnmatchedMessagesDoesNotHideTheLastOne) {
  constexpr int count = 20'000;
  constexpr int length = 250;
  std::vector<int> sent(count + length);
  std::iota(sent.begin(), sent.end(), 0);
  std::vector<MPI_Request> requests(count);
  for (int index = 0; index < count; ++index) {
    OK(MPI_Isend(&sent[index], length, MPI_INT, right(), 1, MPI_COMM_WORLD, &requests[index]));
  }
  pass_round(8, 2);
  std::vector<int> got(length);
  for (int index = 0; index < count; ++index) {
    OK(MPI_Recv(got.data(), length, MPI_INT, left(), 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    ASSERT_EQ(got.back(), index + length - 1);
  }
  OK(MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE));
}

TEST(Pressure, ThousandsOfSendsWithOneTagAreCancelledNewestFirst) {
  std::vector<int> sent(6000);
  std::iota(sent.begin(), sent.end(), 0);
  std::vector<MPI_Request> requests(sent.size());
  for (const int index : sent) {
    OK(MPI_Issend(&sent[index], 1, MPI_INT, right(), 0, MPI_COMM_WORLD, &requests[index]));
  }
  for (int index = static_cast<int>(sent.size()) - 1; index > 0; index -= 2) {
    OK(MPI_Cancel(&requests[index]));
  }
  for (std::size_t index = 1; index < sent.size(); index += 2) {
    MPI_Status status;
    int cancelled = 0;
    OK(MPI_Wait(&requests[index], &status));
    OK(MPI_Test_cancelled(&status, &cancelled));
    ASSERT_EQ(cancelled, 1);
  }
  OK(MPI_Barrier(MPI_COMM_WORLD));
  for (std::size_t index = 0; index < sent.size(); index += 2) {
    int got = -1;
    OK(MPI_Recv(&got, 1, MPI_INT, left(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    ASSERT_EQ(got, sent[index]);
  }
  OK(MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE));
}

TEST(Pressure, BlockingSendersWaitForASlowReceiver) {
  constexpr int count = 20'000;
  if (rank() > 0) {
    for (int index = 0; index < count; ++index) {
      OK(MPI_Send(&index, 1, MPI_INT, 0, 0, MPI_COMM_WORLD));
    }
    return;
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  std::vector<int> next(ranks());
  for (int index = 0; index < count * (ranks() - 1); ++index) {
    MPI_Status status;
    int value = -1;
    OK(MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status));
    ASSERT_EQ(value, next[status.MPI_SOURCE]++);
  }
}

/// The pauses make a message arrive at every stage of its receiver's falling asleep.
void circulate_with_pauses(int rounds) {
  std::mt19937 random(rank());
  int token = 0;
  for (int round = 0; round < rounds; ++round) {
    if (rank() > 0) {
      OK(MPI_Recv(&token, 1, MPI_INT, left(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    }
    const double until = MPI_Wtime() + static_cast<double>(random() % 4000) * 1e-9;
    while (MPI_Wtime() < until) {
    }
    ++token;
    OK(rank() > 0 ? MPI_Send(&token, 1, MPI_INT, right(), 0, MPI_COMM_WORLD)
                  : MPI_Sendrecv_replace(&token, 1, MPI_INT, right(), 0, left(), 0, MPI_COMM_WORLD,
                                         MPI_STATUS_IGNORE));
  }
  EXPECT_EQ(token, (rounds - 1) * ranks() + (rank() == 0 ? ranks() : rank() + 1));
}

TEST(Waking, NoMessageIsSleptThrough) {
  circulate_with_pauses(3000);
}

TEST(Soak, NoneOfAMillionMessagesIsSleptThrough) {
  circulate_with_pauses(1'000'000);
}

TEST(Threads, EachKeepsItsOwnConversation) {
  std::array<std::jthread, 4> threads;
  for (int tag = 0; tag < 4; ++tag) {
    threads[tag] = std::jthread([tag] {
      for (int round = 0; round < 100; ++round) {
        pass_round(message_sizes[(round + tag) % (message_sizes.size() - 1)], tag);
      }
    });
  }
}

TEST(Threads, OneWakesAnotherThatSleepsOnAMessageToSelf) {
  int got = 0;
  std::thread sleeper(
      [&] { OK(MPI_Recv(&got, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)); });
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  const int value = 4;
  OK(MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF));
  sleeper.join();
  EXPECT_EQ(got, 4);
}

}  // namespace
}  // namespace weft::test
