// The waits and tests on several requests, and generalized requests.
#include "messages.hpp"

namespace weft::test {
namespace {

/// Receives on MPI_COMM_SELF, each with its index as its tag. Index 1 is a null request.
struct Completion : testing::Test {
  Completion() {
    for (const int index : {0, 2, 3}) {
      OK(MPI_Irecv(&got[index], 1, MPI_INT, 0, index, MPI_COMM_SELF, &requests[index]));
    }
  }
  static void answer(int tag, int count = 1) {
    const std::array values{tag + 10, 0};
    OK(MPI_Ssend(values.data(), count, MPI_INT, 0, tag, MPI_COMM_SELF));
  }

  std::array<int, 4> got{};
  std::array<MPI_Request, 4> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  std::array<MPI_Status, 4> statuses{};
};

TEST_F(Completion, AnyAndSomeEndOnlyWhatIsComplete) {
  int index = 0;
  int flag = 1;
  OK(MPI_Testany(4, requests.data(), &index, &flag, MPI_STATUS_IGNORE));
  EXPECT_EQ(std::pair(flag, index), std::pair(0, MPI_UNDEFINED));
  answer(2);
  OK(MPI_Request_get_status_any(4, requests.data(), &index, &flag, MPI_STATUS_IGNORE));
  EXPECT_EQ(std::pair(flag, index), std::pair(1, 2));
  OK(MPI_Testall(4, requests.data(), &flag, MPI_STATUSES_IGNORE));
  EXPECT_EQ(flag, 0);
  OK(MPI_Waitany(4, requests.data(), &index, statuses.data()));
  EXPECT_EQ(std::pair(index, statuses[0].MPI_TAG), std::pair(2, 2));
  answer(3);
  answer(0);
  int count = 0;
  std::array<int, 4> indices{};
  OK(MPI_Waitsome(4, requests.data(), &count, indices.data(), statuses.data()));
  EXPECT_EQ(std::tuple(count, indices[0], indices[1], statuses[1].MPI_TAG), std::tuple(2, 0, 3, 3));
  OK(MPI_Testsome(4, requests.data(), &count, indices.data(), MPI_STATUSES_IGNORE));
  EXPECT_EQ(count, MPI_UNDEFINED);
  EXPECT_EQ(got, (std::array{10, 0, 12, 13}));
}

TEST_F(Completion, AFailureAmongManyIsInItsStatus) {
  answer(0);
  answer(2, 2);
  answer(3);
  EXPECT_CLASS(MPI_Waitall(4, requests.data(), statuses.data()), MPI_ERR_IN_STATUS);
  for (int index = 0; index < 4; ++index) {
    EXPECT_CLASS(statuses[index].MPI_ERROR, index == 2 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
  }
}

int code_given = MPI_SUCCESS;

// NOLINTNEXTLINE(readability-non-const-parameter): the standard's type.
void note_code(MPI_Comm* /*comm*/, int* code, ...) {
  code_given = *code;
}

TEST_F(Completion, AHandlerIsGivenTheFailedRequestsOwnError) {
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  OK(MPI_Comm_dup(MPI_COMM_SELF, &own));
  OK(MPI_Comm_create_errhandler(note_code, &handler));
  OK(MPI_Comm_set_errhandler(own, handler));
  MPI_Request too_short = MPI_REQUEST_NULL;
  OK(MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, own, &too_short));
  OK(MPI_Send(&code_given, 1, MPI_INT, 0, 0, own));
  EXPECT_EQ(MPI_Waitall(1, &too_short, MPI_STATUSES_IGNORE), MPI_ERR_IN_STATUS);
  EXPECT_EQ(error_class(code_given), MPI_ERR_TRUNCATE);
  OK(MPI_Errhandler_free(&handler));
  OK(MPI_Comm_free(&own));
  for (const int index : {0, 2, 3}) {
    answer(index);
  }
  OK(MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE));
}

TEST_F(Completion, ABadHandleAnywhereInAListIsRefusedBeforeAnythingEnds) {
  answer(0);
  MPI_Request stale = MPI_REQUEST_NULL;
  OK(MPI_Isend(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, &stale));
  std::array list{requests[0], requests[2], stale};
  OK(MPI_Wait(&stale, MPI_STATUS_IGNORE));
  int count = 0;
  std::array<int, 3> indices{};
  EXPECT_CLASS(MPI_Testsome(3, list.data(), &count, indices.data(), MPI_STATUSES_IGNORE),
               MPI_ERR_REQUEST);
  EXPECT_CLASS(MPI_Testall(3, list.data(), &count, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST);
  EXPECT_CLASS(MPI_Testany(2, &list[1], indices.data(), &count, MPI_STATUS_IGNORE),
               MPI_ERR_REQUEST);
  answer(2);
  answer(3);
  OK(MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE));
  EXPECT_EQ(got, (std::array{10, 0, 12, 13}));
}

TEST_F(Completion, ARequestThatWasPolledIsRefusedOnceItIsFreed) {
  int index = 0;
  int flag = 1;
  OK(MPI_Testany(4, requests.data(), &index, &flag, MPI_STATUS_IGNORE));
  std::array copy = requests;
  OK(MPI_Request_free(&requests[2]));
  EXPECT_CLASS(MPI_Testany(4, copy.data(), &index, &flag, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
  copy[2] = nullptr;
  EXPECT_CLASS(MPI_Testany(4, copy.data(), &index, &flag, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
  for (const int tag : {0, 2, 3}) {
    answer(tag);
  }
  OK(MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE));
}

TEST(ManyRequests, EachIsReportedOnceWhicheverCallFindsItComplete) {
  constexpr int length = 3001;
  std::vector<int> got(length, -1);
  std::vector<MPI_Request> requests(length);
  for (int tag = 0; tag < length; ++tag) {
    OK(MPI_Irecv(&got[tag], 1, MPI_INT, left(), tag, MPI_COMM_WORLD, &requests[tag]));
  }
  std::vector<int> reports(length);
  std::vector<int> indices(length);
  for (int step = 0, count = 0; step < length || count != MPI_UNDEFINED; ++step) {
    if (const int tag = step * 77 % length; step < length) {
      OK(MPI_Send(&tag, 1, MPI_INT, right(), tag, MPI_COMM_WORLD));
    }
    if (step % 3 == 0) {
      OK(MPI_Testany(length, requests.data(), indices.data(), &count, MPI_STATUS_IGNORE));
      count = indices[0] != MPI_UNDEFINED ? 1 : 0;
    } else {
      OK((step < length ? MPI_Testsome : MPI_Waitsome)(length, requests.data(), &count,
                                                       indices.data(), MPI_STATUSES_IGNORE));
    }
    for (int place = 0; place < count; ++place) {
      ASSERT_EQ(got[indices[place]], indices[place]);
      ++reports[indices[place]];
    }
  }
  EXPECT_EQ(reports, std::vector(length, 1));
}

TEST(Generalized, TheProgramEndsItAndFillsInItsStatus) {
  int frees = 0;
  const auto query = [](void*, MPI_Status* status) {
    return MPI_Status_set_elements(status, MPI_INT, 6);
  };
  const auto release = [](void* count) { return ++*static_cast<int*>(count) * MPI_SUCCESS; };
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_Grequest_start(
      query, release, [](void*, int) { return 0; }, &frees, &request));
  MPI_Status status;
  int flag = 1;
  OK(MPI_Test(&request, &flag, &status));
  EXPECT_EQ(flag + frees, 0);
  OK(MPI_Grequest_complete(request));
  OK(MPI_Wait(&request, &status));
  EXPECT_EQ(std::pair(count_of(status, MPI_INT), frees), std::pair(6, 1));
}

}  // namespace
}  // namespace weft::test
