// The hints that coll_basic takes: what is reported, and what they do to its messages.
#include "support/hints.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "support/checking.hpp"

namespace weft::test {
namespace {

constexpr const char* algorithm = "coll_basic_scatter_algorithm";

/// The frames that this process sends while `work` runs.
template <class Work>
std::uint64_t frames_sent(Work work) {
  int unused = 0;
  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
  OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &unused));
  OK(MPI_T_pvar_session_create(&session));
  std::vector<MPI_T_pvar_handle> meters;
  for (const char* name :
       {"btl_shm_sent_frames", "btl_ucx_sent_frames", "btl_socket_sent_frames"}) {
    if (int index = 0;
        MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_COUNTER, &index) == MPI_SUCCESS) {
      OK(MPI_T_pvar_handle_alloc(session, index, nullptr, &meters.emplace_back(), &unused));
    }
  }
  OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
  work();
  std::uint64_t total = 0;
  for (MPI_T_pvar_handle meter : meters) {
    std::uint64_t frames = 0;
    OK(MPI_T_pvar_read(session, meter, &frames));
    total += frames;
  }
  OK(MPI_T_pvar_session_free(&session));
  OK(MPI_T_finalize());
  return total;
}

/// A root sends to every other rank directly, and to far fewer through a tree.
void expect_scatter(MPI_Comm communicator, const std::string& wanted) {
  std::vector<int> all(ranks());
  std::iota(all.begin(), all.end(), 100);
  // The fewest of three, as a first contact or a return of credit takes frames too.
  std::uint64_t fewest = UINT64_MAX;
  for (int round = 0; round < 3; ++round) {
    int mine = 0;
    fewest = std::min(
        fewest, frames_sent([&] {
          MPI_Request request = MPI_REQUEST_NULL;
          OK(MPI_Iscatter(all.data(), 1, MPI_INT, &mine, 1, MPI_INT, 0, communicator, &request));
          OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        }));
    EXPECT_EQ(mine, 100 + rank());
    OK(MPI_Barrier(communicator));
  }
  const unsigned others = ranks() - 1;
  if (rank() == 0) {
    const unsigned messages = wanted == "direct" ? others : std::bit_width(others);
    // `mpi_check` tells a neighbour of the call, and then has a barrier on a tree.
    const unsigned for_check = is_checked() ? 1 + std::bit_width(others) : 0;
    EXPECT_GE(fewest, messages + for_check);
    EXPECT_LE(fewest, messages + for_check + 1);
  }
}

HintMap taken_by_components(MPI_Comm communicator) {
  HintMap hints = hints_in_use(MPI_Comm_get_info, communicator);
  std::erase_if(hints, [](const auto& hint) { return hint.first.starts_with("mpi_"); });
  return hints;
}

TEST(Hints, ChooseTheAlgorithmsOfOneCommunicator) {
  MPI_Comm hinted = MPI_COMM_NULL;
  OK(MPI_Comm_dup_with_info(MPI_COMM_WORLD, given({{algorithm, "direct"}, {"colour", "red"}}),
                            &hinted));
  if (rank() % 2 == 0) {
    EXPECT_EQ(taken_by_components(hinted), (HintMap{{algorithm, "direct"}}));
  }
  expect_scatter(hinted, "direct");
  expect_scatter(MPI_COMM_WORLD, "tree");

  MPI_Comm copy = MPI_COMM_NULL;
  OK(MPI_Comm_dup(hinted, &copy));
  expect_scatter(copy, "tree");
  EXPECT_EQ(taken_by_components(copy), HintMap());

  OK(MPI_Comm_set_info(hinted, given({{algorithm, "auto"}})));
  expect_scatter(hinted, "tree");
  OK(MPI_Comm_set_info(hinted, given({{"coll_basic_scatter_threshold", "4"}})));
  expect_scatter(hinted, "direct");
  EXPECT_EQ(taken_by_components(hinted),
            (HintMap{{algorithm, "auto"}, {"coll_basic_scatter_threshold", "4"}}));
  OK(MPI_Comm_free(&copy));
  OK(MPI_Comm_free(&hinted));
}

TEST(Hints, ThatCannotBeUsedLeaveTheEarlierOnes) {
  MPI_Comm hinted = MPI_COMM_NULL;
  OK(MPI_Comm_dup_with_info(MPI_COMM_WORLD, given({{algorithm, "direct"}}), &hinted));
  OK(MPI_Comm_set_info(hinted, given({{algorithm, "dir"},
                                      {"coll_basic_window", "0"},
                                      {"coll_basic_scatter_threshold", "-1"},
                                      {"coll_basic_two_levels", "perhaps"}})));
  EXPECT_EQ(taken_by_components(hinted), (HintMap{{algorithm, "direct"}}));
  expect_scatter(hinted, "direct");
  OK(MPI_Comm_free(&hinted));
}

TEST(Hints, LeaveAPersistentCallAsItWasPlanned) {
  MPI_Comm hinted = MPI_COMM_NULL;
  OK(MPI_Comm_dup(MPI_COMM_WORLD, &hinted));
  const int mine = rank();
  int planned_sum = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_Allreduce_init(&mine, &planned_sum, 1, MPI_INT, MPI_SUM, hinted, MPI_INFO_NULL, &request));
  for (const char* two_levels : {"false", "true"}) {
    OK(MPI_Start(&request));
    OK(MPI_Comm_set_info(hinted, given({{"coll_basic_two_levels", two_levels}})));
    int sum = 0;
    OK(MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, hinted));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    EXPECT_EQ(sum, ranks() * (ranks() - 1) / 2);
    EXPECT_EQ(std::exchange(planned_sum, 0), sum);
  }
  OK(MPI_Request_free(&request));
  OK(MPI_Comm_free(&hinted));
}

}  // namespace
}  // namespace weft::test
