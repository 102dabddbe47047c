// The tool interface.
#include <array>
#include <vector>

#include "support/world.hpp"

namespace weft::test {
namespace {

class Tool : public testing::Test {
 protected:
  void SetUp() override {
    int count = 0;
    EXPECT_EQ(MPI_T_cvar_get_num(&count), MPI_T_ERR_NOT_INITIALIZED);
    OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &count));
    OK(MPI_T_pvar_session_create(&session));
  }
  void TearDown() override {
    OK(MPI_T_pvar_session_free(&session));
    OK(MPI_T_finalize());
  }

  MPI_T_pvar_handle meter(const char* name, int kind) const {
    int index = -1;
    int count = 0;
    MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
    OK(MPI_T_pvar_get_index(name, kind, &index));
    OK(MPI_T_pvar_handle_alloc(session, index, nullptr, &handle, &count));
    return handle;
  }
  unsigned long long read(MPI_T_pvar_handle handle) const {
    unsigned long long value = 0;
    OK(MPI_T_pvar_read(session, handle, &value));
    return value;
  }

  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
};

TEST_F(Tool, AParameterIsAControlVariableInItsFrameworksCategory) {
  int index = -1;
  int count = 0;
  EXPECT_EQ(MPI_T_cvar_get_index("absent", &index), MPI_T_ERR_INVALID_NAME);
  OK(MPI_T_cvar_get_index("io_posix_small_piece", &index));
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  OK(MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count));
  long long value = 0;
  OK(MPI_T_cvar_read(handle, &value));
  EXPECT_EQ(value, 32768);
  EXPECT_EQ(MPI_T_cvar_write(handle, &value), MPI_T_ERR_CVAR_SET_NEVER);
  const MPI_T_cvar_handle stale = handle;
  OK(MPI_T_cvar_handle_free(&handle));
  EXPECT_EQ(MPI_T_cvar_read(stale, &value), MPI_T_ERR_INVALID_HANDLE);
  int category = -1;
  std::vector<int> members(20, -1);
  OK(MPI_T_category_get_index("io", &category));
  OK(MPI_T_category_get_cvars(category, 20, members.data()));
  EXPECT_EQ(std::count(members.begin(), members.end(), index), 1);
}

TEST_F(Tool, CountersRunWhileStartedAndLevelsAlways) {
  const MPI_T_pvar_handle bytes = meter("btl_self_sent_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
  const MPI_T_pvar_handle waiting = meter("p2p_unexpected_messages", MPI_T_PVAR_CLASS_LEVEL);
  EXPECT_EQ(MPI_T_pvar_stop(session, waiting), MPI_T_ERR_PVAR_NO_STARTSTOP);
  std::array<char, 2000> data{};
  OK(MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0));
  for (int tag = 0; tag < 3; ++tag) {
    OK((tag == 1 ? MPI_T_pvar_start : MPI_T_pvar_stop)(session, MPI_T_PVAR_ALL_HANDLES));
    OK(MPI_Bsend(data.data(), 2000, MPI_CHAR, 0, tag, MPI_COMM_SELF));
  }
  OK(MPI_Probe(0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE));
  // One message, and with mpi_check its type signature.
  EXPECT_GE(read(bytes), 2000U);
  EXPECT_LT(read(bytes), 4000U);
  const unsigned long long before = read(waiting);
  for (int tag = 0; tag < 3; ++tag) {
    OK(MPI_Recv(data.data(), 2000, MPI_CHAR, 0, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE));
  }
  EXPECT_EQ(before - read(waiting), 3U);
  void* memory = nullptr;
  int size = 0;
  OK(MPI_Buffer_detach(&memory, &size));
}

TEST_F(Tool, AnEventReachesItsCallbackUntilThatIsFreed) {
  int index = -1;
  OK(MPI_T_event_get_index("mpi_communicator_created", &index));
  MPI_T_event_registration registration = nullptr;
  OK(MPI_T_event_handle_alloc(index, nullptr, MPI_INFO_NULL, &registration));
  std::vector<int> sizes;
  const auto note = [](MPI_T_event_instance event, MPI_T_event_registration, MPI_T_cb_safety,
                       void* list) {
    OK(MPI_T_event_read(event, 1, &static_cast<std::vector<int>*>(list)->emplace_back()));
  };
  OK(MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_INFO_NULL,
                                   &sizes, note));
  std::array<MPI_Comm, 2> made{};
  OK(MPI_Comm_dup(MPI_COMM_WORLD, &made[0]));
  OK(MPI_T_event_handle_free(registration, nullptr, nullptr));
  OK(MPI_Comm_dup(MPI_COMM_WORLD, &made[1]));
  EXPECT_EQ(sizes, std::vector{ranks()});
  OK(MPI_Comm_free(&made[0]));
  OK(MPI_Comm_free(&made[1]));
}

TEST_F(Tool, ACounterGoesOnFromWhatWasWrittenAndOthersKeepTheirOwnCount) {
  const MPI_T_pvar_handle changed = meter("btl_self_sent_frames", MPI_T_PVAR_CLASS_COUNTER);
  const MPI_T_pvar_handle other = meter("btl_self_sent_frames", MPI_T_PVAR_CLASS_COUNTER);
  const auto talk_to_self = [] {
    OK(MPI_Sendrecv(nullptr, 0, MPI_INT, 0, 0, nullptr, 0, MPI_INT, 0, 0, MPI_COMM_SELF,
                    MPI_STATUS_IGNORE));
  };
  OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
  talk_to_self();
  const unsigned long long frames = read(other);
  ASSERT_GT(frames, 0U);
  unsigned long long value = 1000;
  OK(MPI_T_pvar_write(session, changed, &value));
  talk_to_self();
  OK(MPI_T_pvar_readreset(session, changed, &value));
  EXPECT_EQ(value, 1000 + frames);
  talk_to_self();
  EXPECT_EQ(std::pair(read(changed), read(other)), std::pair(frames, 3 * frames));
  OK(MPI_T_pvar_reset(session, MPI_T_PVAR_ALL_HANDLES));
  EXPECT_EQ(read(changed) + read(other), 0U);
}

}  // namespace
}  // namespace weft::test
