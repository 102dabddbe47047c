// The four send modes, in their blocking, nonblocking and persistent forms, and the sendrecv
// family.
#include "messages.hpp"

namespace weft::test {
namespace {

using Start = int (*)(const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);

class Modes : public testing::Test {
  void SetUp() override { OK(MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0)); }
  void TearDown() override {
    void* memory = nullptr;
    int size = 0;
    OK(MPI_Buffer_detach(&memory, &size));
  }
};

/// The receive is posted everywhere before `send` runs, as a ready send needs.
template <class Send>
void expect_delivery(int size, Send send) {
  Bytes got(size + 8);
  MPI_Request receive = MPI_REQUEST_NULL;
  OK(MPI_Irecv(got.data(), size + 8, MPI_BYTE, left(), 5, MPI_COMM_WORLD, &receive));
  OK(MPI_Barrier(MPI_COMM_WORLD));
  send(pattern(size, rank()).data());
  MPI_Status status;
  OK(MPI_Wait(&receive, &status));
  EXPECT_EQ(std::tuple(status.MPI_SOURCE, status.MPI_TAG, count_of(status)),
            std::tuple(left(), 5, size));
  Bytes expected = pattern(size, left());
  expected.resize(size + 8);
  EXPECT_TRUE(got == expected) << size << " bytes";
}

TEST_F(Modes, EveryFormDeliversEverySize) {
  for (const int size : message_sizes) {
    for (const auto send : {MPI_Send, MPI_Ssend, MPI_Bsend, MPI_Rsend}) {
      expect_delivery(
          size, [&](void* data) { OK(send(data, size, MPI_BYTE, right(), 5, MPI_COMM_WORLD)); });
    }
    MPI_Request request = MPI_REQUEST_NULL;
    for (const Start start : {MPI_Isend, MPI_Issend, MPI_Ibsend, MPI_Irsend}) {
      expect_delivery(size, [&](void* data) {
        OK(start(data, size, MPI_BYTE, right(), 5, MPI_COMM_WORLD, &request));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
      });
    }
    Bytes data = pattern(size, rank());
    for (const Start prepare : {MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init, MPI_Rsend_init}) {
      OK(prepare(data.data(), size, MPI_BYTE, right(), 5, MPI_COMM_WORLD, &request));
      for (int round = 0; round < 2; ++round) {
        expect_delivery(size, [&](void*) {
          OK(MPI_Start(&request));
          OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        });
      }
      OK(MPI_Request_free(&request));
    }
  }
}

TEST_F(Modes, ASynchronousSendWaitsForItsReceive) {
  int value = 7;
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_Issend(&value, 1, MPI_INT, right(), 0, MPI_COMM_WORLD, &request));
  OK(MPI_Probe(left(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  OK(MPI_Barrier(MPI_COMM_WORLD));
  int done = 1;
  OK(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
  EXPECT_EQ(done, 0);
  OK(MPI_Barrier(MPI_COMM_WORLD));
  int got = 0;
  OK(MPI_Recv(&got, 1, MPI_INT, left(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  EXPECT_EQ(got, 7);
}

TEST_F(Modes, ACommunicatorsOwnBufferComesFirstAndCanBeFull) {
  Bytes room(100);
  const Bytes data(300'000);
  OK(MPI_Comm_attach_buffer(MPI_COMM_WORLD, room.data(), 100));
  EXPECT_CLASS(MPI_Bsend(data.data(), 300'000, MPI_BYTE, right(), 0, MPI_COMM_WORLD),
               MPI_ERR_BUFFER);
  void* memory = nullptr;
  int size = 0;
  OK(MPI_Comm_detach_buffer(MPI_COMM_WORLD, &memory, &size));
  EXPECT_EQ(std::pair(memory, size), std::pair(static_cast<void*>(room.data()), 100));
}

TEST_F(Modes, ReplacingExchangesSwapInPlace) {
  for (const int size : message_sizes) {
    Bytes data = pattern(size, rank());
    OK(MPI_Sendrecv_replace(data.data(), size, MPI_BYTE, right(), 0, left(), 0, MPI_COMM_WORLD,
                            MPI_STATUS_IGNORE));
    EXPECT_TRUE(data == pattern(size, left()));
    MPI_Request request = MPI_REQUEST_NULL;
    OK(MPI_Isendrecv_replace(data.data(), size, MPI_BYTE, left(), 0, right(), 0, MPI_COMM_WORLD,
                             &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    EXPECT_TRUE(data == pattern(size, rank()));
  }
}

TEST_F(Modes, ALongMessageIsTruncatedAndHarmsNothingBeyond) {
  for (const int size : {8, 1000, 40'000, 300'000}) {
    const Bytes sent = pattern(size, 1);
    Bytes got(size);
    EXPECT_CLASS(MPI_Sendrecv(sent.data(), size, MPI_BYTE, right(), 0, got.data(), size / 2,
                              MPI_BYTE, left(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                 MPI_ERR_TRUNCATE);
    Bytes expected = pattern(size / 2, 1);
    expected.resize(size);
    EXPECT_TRUE(got == expected) << size;
  }
}

TEST_F(Modes, NobodyAnswersAtOnce) {
  MPI_Status status;
  int value = 3;
  OK(MPI_Sendrecv_replace(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                          &status));
  EXPECT_EQ(std::tuple(status.MPI_SOURCE, status.MPI_TAG, count_of(status), value),
            std::tuple(MPI_PROC_NULL, MPI_ANY_TAG, 0, 3));
}

}  // namespace
}  // namespace weft::test
