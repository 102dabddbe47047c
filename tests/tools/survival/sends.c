/* sends death|revocation
 * Rank 0 has partitioned, buffered and combined sends and receives under way with rank 1, which
 * then dies or revokes their communicator. It starts each kind again afterwards. */
#include "survival.h"

enum { PARTS = 4, LONG_PART = 100000, PENDING = 6, LEFT_ALONE = 7 };

static int expected;
static int sent[PARTS * LONG_PART];
static int received[PENDING][PARTS * LONG_PART];

static void expect_failure(MPI_Request* request) {
  EXPECT(class_of(MPI_Wait(request, MPI_STATUS_IGNORE)) == expected);
}

static void start_afterwards(MPI_Comm pair, MPI_Request* sending, MPI_Request* receiving) {
  int flag = 0;
  EXPECT(MPI_Start(sending) == MPI_SUCCESS && MPI_Start(receiving) == MPI_SUCCESS);
  EXPECT(MPI_Pready_range(0, PARTS - 1, *sending) == MPI_SUCCESS);
  expect_failure(sending);
  int code = MPI_SUCCESS;
  while (code == MPI_SUCCESS && !flag) {
    code = MPI_Parrived(*receiving, 1, &flag);
  }
  EXPECT(class_of(code) == expected);
  expect_failure(receiving);
  MPI_Request_free(sending);
  MPI_Request_free(receiving);

  MPI_Request request = MPI_REQUEST_NULL;
  EXPECT(class_of(MPI_Bsend(sent, 1, MPI_INT, 1, 0, pair)) == expected);
  EXPECT(MPI_Ibsend(sent, 1, MPI_INT, 1, 0, pair, &request) == MPI_SUCCESS);
  expect_failure(&request);
  EXPECT(MPI_Bsend_init(sent, 1, MPI_INT, 1, 0, pair, &request) == MPI_SUCCESS);
  EXPECT(MPI_Start(&request) == MPI_SUCCESS);
  expect_failure(&request);
  MPI_Request_free(&request);

  EXPECT(class_of(MPI_Sendrecv(sent, 1, MPI_INT, 1, 0, received[0], 1, MPI_INT, MPI_ANY_SOURCE, 0,
                               pair, MPI_STATUS_IGNORE)) == expected);
  EXPECT(class_of(MPI_Sendrecv_replace(received[0], 1, MPI_INT, 1, 0, 0, 0, pair,
                                       MPI_STATUS_IGNORE)) == expected);
  EXPECT(MPI_Isendrecv_replace(received[0], 1, MPI_INT, 1, 0, 1, 0, pair, &request) == MPI_SUCCESS);
  expect_failure(&request);
}

static void suffer(MPI_Comm pair) {
  MPI_Request requests[PENDING];
  MPI_Request flush = MPI_REQUEST_NULL;
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  MPI_Psend_init(sent, PARTS, LONG_PART, MPI_INT, 1, 1, pair, MPI_INFO_NULL, &requests[0]);
  /* Rank 1 makes the send for the first of these only. */
  MPI_Precv_init(received[1], PARTS, 1, MPI_INT, 1, 2, pair, MPI_INFO_NULL, &requests[1]);
  MPI_Precv_init(received[2], PARTS, 1, MPI_INT, 1, 3, pair, MPI_INFO_NULL, &requests[2]);
  MPI_Startall(3, requests);
  MPI_Pready(0, requests[0]);
  MPI_Isendrecv(sent, LONG_PART, MPI_INT, 1, 4, received[3], 1, MPI_INT, 1, 4, pair, &requests[3]);
  MPI_Issend(sent, 1, MPI_INT, 1, 5, pair, &requests[4]);
  MPI_Ibarrier(pair, &requests[5]);
  EXPECT(MPI_Bsend(sent, 1, MPI_INT, 1, 6, pair) == MPI_SUCCESS);
  EXPECT(MPI_Bsend(sent, LONG_PART, MPI_INT, 1, 6, pair) == MPI_SUCCESS);
  MPI_Buffer_iflush(&flush);
  MPI_Request short_send = MPI_REQUEST_NULL;
  MPI_Isend(sent, 1, MPI_INT, 1, 7, pair, &short_send);
  EXPECT(is_allowed(MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD)));

  for (int index = 0; index < PENDING; ++index) {
    expect_failure(&requests[index]);
  }
  EXPECT(is_allowed(MPI_Wait(&short_send, MPI_STATUS_IGNORE)));
  EXPECT(MPI_Wait(&flush, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  start_afterwards(pair, &requests[0], &requests[1]);
  MPI_Start(&requests[2]);
  expect_failure(&requests[2]);
  MPI_Request_free(&requests[2]);

  MPI_Psend_init(sent, PARTS, 1, MPI_INT, 1, 8, pair, MPI_INFO_NULL, &requests[0]);
  MPI_Precv_init(received[1], PARTS, 1, MPI_INT, 1, 8, pair, MPI_INFO_NULL, &requests[1]);
  start_afterwards(pair, &requests[0], &requests[1]);
  void* buffer = NULL;
  int size = 0;
  EXPECT(MPI_Buffer_detach(&buffer, &size) == MPI_SUCCESS);
  EXPECT(received[1][1] == LEFT_ALONE && received[2][0] == LEFT_ALONE);
}

static void cause_trouble(MPI_Comm pair) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Psend_init(sent, PARTS, 1, MPI_INT, 0, 2, pair, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  MPI_Pready(0, request);
  MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (expected == MPIX_ERR_PROC_FAILED) {
    die();
  }
  MPIX_Comm_revoke(pair);
  EXPECT(MPI_Pready(1, request) == MPI_SUCCESS);
  expect_failure(&request);
  MPI_Request_free(&request);
}

/* More of them than the library remembers. */
static void revoke_many_with_messages_left(void) {
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  for (int turn = 0; turn < 300; ++turn) {
    MPI_Comm pair = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &pair);
    if (rank_in(pair) == 0) {
      EXPECT(MPI_Bsend(sent, 1, MPI_INT, 1, 0, pair) == MPI_SUCCESS);
      MPIX_Comm_revoke(pair);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_free(&pair);
  }
}

int main(int argc, char** argv) {
  expected = strcmp(argv[1], "death") == 0 ? MPIX_ERR_PROC_FAILED : MPIX_ERR_REVOKED;
  received[1][1] = received[2][0] = LEFT_ALONE;
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm pair = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &pair);
  rank_in(pair) == 0 ? suffer(pair) : cause_trouble(pair);
  MPI_Comm_free(&pair);
  if (expected == MPIX_ERR_REVOKED) {
    revoke_many_with_messages_left();
  }
  return MPI_Finalize();
}
