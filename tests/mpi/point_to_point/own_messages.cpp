// Messages from a process to itself. Under `mpi_check` they travel like any other, so they arrive
// only with progress, and are not buffered.
#include <algorithm>
#include <numeric>
#include <thread>

#include "messages.hpp"
#include "support/checking.hpp"

namespace weft::test {
namespace {

TEST(OwnMessages, GoStraightIntoAPostedReceive) {
  const bool direct = !is_checked();
  for (const auto send : {MPI_Send, MPI_Ssend, MPI_Rsend}) {
    for (const int size : message_sizes) {
      const Bytes sent = pattern(size, size);
      Bytes got(size);
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Status status;
      OK(MPI_Irecv(got.data(), size, MPI_BYTE, MPI_ANY_SOURCE, 4, MPI_COMM_WORLD, &request));
      OK(send(sent.data(), size, MPI_BYTE, rank(), 4, MPI_COMM_WORLD));
      EXPECT_TRUE(!direct || got == sent) << size;
      OK(MPI_Wait(&request, &status));
      EXPECT_TRUE(got == sent) << size;
      EXPECT_EQ(status.MPI_SOURCE, rank());
      EXPECT_EQ(count_of(status), size);
    }
  }
}

TEST(OwnMessages, AreTakenFromTheSendersBufferByALaterReceive) {
  if (is_checked()) {
    return;
  }
  for (const int size : {5000, 40'000, 300'000}) {
    Bytes sent(size);
    Bytes got(size);
    MPI_Request request = MPI_REQUEST_NULL;
    OK(MPI_Isend(sent.data(), size, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request));
    // No program may do this. It shows that the send has made no copy.
    std::ranges::copy(pattern(size, 9), sent.begin());
    OK(MPI_Recv(got.data(), size, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    EXPECT_TRUE(got == pattern(size, 9)) << size;
  }
}

TEST(OwnMessages, AreBufferedInOrderWhenTheirSendsAreWaitedForFirst) {
  if (is_checked()) {
    return;
  }
  constexpr std::array sizes{5000, 8, 65'536, 0, 40'000, 3000, 2000};
  std::vector<Bytes> sent;
  std::array<MPI_Request, sizes.size()> requests{};
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    OK(MPI_Isend(sent.emplace_back(pattern(sizes[index], index)).data(), sizes[index], MPI_BYTE, 0,
                 index, MPI_COMM_SELF, &requests[index]));
  }
  Bytes got(sizes[4]);
  OK(MPI_Recv(got.data(), sizes[4], MPI_BYTE, 0, 4, MPI_COMM_SELF, MPI_STATUS_IGNORE));
  EXPECT_TRUE(got == pattern(sizes[4], 4));
  MPI_Message first = MPI_MESSAGE_NULL;
  OK(MPI_Mprobe(0, MPI_ANY_TAG, MPI_COMM_SELF, &first, MPI_STATUS_IGNORE));
  OK(MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE));
  std::ranges::for_each(sent, [](Bytes& bytes) { std::ranges::fill(bytes, 0); });
  for (const int index : {0, 1, 2, 3, 5, 6}) {
    got.assign(sizes[index], 0);
    OK(index == 0 ? MPI_Mrecv(got.data(), sizes[index], MPI_BYTE, &first, MPI_STATUS_IGNORE)
                  : MPI_Recv(got.data(), sizes[index], MPI_BYTE, 0, MPI_ANY_TAG, MPI_COMM_SELF,
                             MPI_STATUS_IGNORE));
    EXPECT_TRUE(got == pattern(sizes[index], index)) << index;
  }
}

TEST(OwnMessages, DoNotOvertakeAnOlderMessageOrReceiveInAnExchange) {
  if (is_checked()) {
    return;
  }
  const std::array<int, 3> sent{1, 2, 3};
  std::array<int, 3> got{};
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_Send(sent.data(), 1, MPI_INT, 0, 0, MPI_COMM_SELF));
  OK(MPI_Sendrecv(&sent[1], 1, MPI_INT, 0, 0, got.data(), 1, MPI_INT, 0, 0, MPI_COMM_SELF,
                  MPI_STATUS_IGNORE));
  OK(MPI_Recv(&got[1], 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE));
  OK(MPI_Irecv(&got[2], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request));
  OK(MPI_Send(sent.data(), 1, MPI_INT, 0, 1, MPI_COMM_SELF));
  int other = 0;
  OK(MPI_Sendrecv(&sent[2], 1, MPI_INT, 0, 0, &other, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_SELF,
                  MPI_STATUS_IGNORE));
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  EXPECT_EQ(got, sent);
  EXPECT_EQ(other, 1);
}

MPI_Datatype every(int stride, int count) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  OK(MPI_Type_vector(count, 1, stride, MPI_INT, &type));
  OK(MPI_Type_commit(&type));
  return type;
}

TEST(OwnMessages, PassBetweenAnyTwoLayoutsAndAreTruncatedToFit) {
  for (const int count : {3, 3000, 30'000}) {
    std::vector<int> sent(2 * count);
    std::iota(sent.begin(), sent.end(), 0);
    for (int shape = 0; shape < 8; ++shape) {
      const int from = (shape & 1) != 0 ? 2 : 1;
      const int to = (shape & 2) != 0 ? 3 : 1;
      const int room = (shape & 4) != 0 ? count - 1 : count;
      std::vector<int> got(3 * count, -1);
      std::vector<int> expected = got;
      for (int index = 0; index < room; ++index) {
        expected[index * to] = index * from;
      }
      MPI_Datatype source = every(from, count);
      MPI_Datatype target = every(to, room);
      MPI_Request request = MPI_REQUEST_NULL;
      OK(MPI_Issend(sent.data(), 1, source, 0, 0, MPI_COMM_SELF, &request));
      OK(MPI_Type_free(&source));
      EXPECT_CLASS(MPI_Recv(got.data(), 1, target, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE),
                   room < count ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
      OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
      OK(MPI_Type_free(&target));
      EXPECT_TRUE(got == expected) << count << " ints in shape " << shape;
    }
  }
}

TEST(OwnMessages, CannotBeCancelledOnceAProbeHasMatchedThem) {
  const int sent = 5;
  int got = 0;
  int cancelled = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status;
  OK(MPI_Issend(&sent, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request));
  OK(MPI_Mprobe(0, 0, MPI_COMM_SELF, &message, MPI_STATUS_IGNORE));
  OK(MPI_Cancel(&request));
  OK(MPI_Mrecv(&got, 1, MPI_INT, &message, MPI_STATUS_IGNORE));
  OK(MPI_Wait(&request, &status));
  OK(MPI_Test_cancelled(&status, &cancelled));
  EXPECT_EQ(cancelled, 0);
  EXPECT_EQ(got, sent);
}

TEST(Pressure, CreditForMessagesToOneselfComesBack) {
  const bool buffered = !is_checked();
  Bytes sent = pattern(4000, 1);
  Bytes got(sent.size());
  for (int round = 0; round < 3000; ++round) {
    const int size = round % 2 == 0 ? 4000 : 1000;
    sent[0] = static_cast<unsigned char>(round);
    MPI_Request request = MPI_REQUEST_NULL;
    OK(MPI_Isend(sent.data(), size, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request));
    if (buffered && round % 3 == 0) {
      OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
    OK(MPI_Recv(got.data(), size, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    ASSERT_TRUE(got == sent) << round;
  }
}

TEST(Threads, ADozenPassMessagesRoundWithinOneProcess) {
  constexpr int count = 12;
  const auto relay = [](int me) {
    const int before = (me + count - 1) % count;
    for (int round = 0; round < 70; ++round) {
      const int size = message_sizes[round % (message_sizes.size() - 1)];
      const Bytes sent = pattern(size, me + round);
      Bytes got(size);
      OK(MPI_Sendrecv(sent.data(), size, MPI_BYTE, 0, me, got.data(), size, MPI_BYTE, 0, before,
                      MPI_COMM_SELF, MPI_STATUS_IGNORE));
      EXPECT_TRUE(got == pattern(size, before + round));
    }
  };
  std::array<std::jthread, count> threads;
  for (int thread = 0; thread < count; ++thread) {
    threads[thread] = std::jthread(relay, thread);
  }
}

}  // namespace
}  // namespace weft::test
