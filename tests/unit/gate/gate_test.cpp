// The gate, in each of its modes. What it guards here is plain memory, so that ThreadSanitizer sees
// any way round it.
#include "runtime/progress/gate.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

namespace weft {
namespace {

class TheGate : public testing::Test {
 protected:
  static void tighten(GateMode mode) {
    prepare_gate();
    const Inside inside("MPI_Init_thread");
    tighten_gate(mode);
  }
  void TearDown() override { gate_mode = GateMode::open; }

  /// A yield in the middle lets any other thread that is inside spoil the count.
  void visit() {
    const int before = visits;
    if (before % 64 == 0) {
      std::this_thread::yield();
    }
    visits = before + 1;
  }

  static bool background_gets_in() {
    bool got_in = false;
    std::jthread([&] {
      got_in = try_enter_gate_from_background();
      if (got_in) {
        leave_gate_from_background();
      }
    }).join();
    return got_in;
  }

  int visits = 0;
};

TEST_F(TheGate, LetsOneOfADozenThreadsInAtATime) {
  tighten(GateMode::locked);
  constexpr int threads = 12;
  constexpr int calls = 2000;
  std::vector<std::jthread> callers;
  callers.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) {
    callers.emplace_back([&] {
      for (int call = 0; call < calls; ++call) {
        const Inside inside("MPI_Send");
        visit();
        if (call % 3 == 0) {
          pass_gate();
        } else if (call % 3 == 1) {
          const Outside outside;
        }
        visit();
      }
    });
  }
  callers.clear();
  EXPECT_EQ(visits, 2 * threads * calls);
}

TEST_F(TheGate, KeepsTheBackgroundThreadAndTheApplicationApart) {
  for (const GateMode mode : {GateMode::biased, GateMode::locked}) {
    tighten(mode);
    visits = 0;
    constexpr int shifts = 300;
    std::atomic<bool> done = false;
    std::jthread background([&] {
      for (int shift = 0; shift < shifts; std::this_thread::yield()) {
        if (try_enter_gate_from_background()) {
          visit();
          ++shift;
          leave_gate_from_background();
        }
      }
      done = true;
    });
    int calls = 0;
    for (; !done; ++calls) {
      if (calls % 16 == 0) {
        std::this_thread::yield();
      }
      const Inside inside("MPI_Put");
      visit();
    }
    background.join();
    EXPECT_EQ(visits, calls + shifts);
  }
}

TEST_F(TheGate, IsHeldUntilTheOutermostCallReturnsButNotOutside) {
  for (const GateMode mode : {GateMode::biased, GateMode::locked}) {
    tighten(mode);
    {
      const Inside outer("MPI_Reduce");
      {
        const Inside inner("MPI_Type_size");
        EXPECT_STREQ(current_call, "MPI_Type_size");
      }
      EXPECT_STREQ(current_call, "MPI_Reduce");
      EXPECT_FALSE(background_gets_in());
      {
        const Outside outside;
        EXPECT_TRUE(background_gets_in());
        const Inside from_callback("MPI_Comm_rank");
        EXPECT_FALSE(background_gets_in());
      }
      EXPECT_FALSE(background_gets_in());
    }
    EXPECT_EQ(current_call, nullptr);
    EXPECT_TRUE(background_gets_in());
  }
}

TEST_F(TheGate, IsHeldByTheCallThatTightensItAndNeverLoosens) {
  const Inside inside("MPI_Session_init");
  tighten_gate(GateMode::locked);
  EXPECT_FALSE(background_gets_in());
  tighten_gate(GateMode::biased);
  EXPECT_EQ(gate_mode, GateMode::locked);
}

TEST_F(TheGate, LetsAThreadInWhileAnotherWaitsInside) {
  tighten(GateMode::locked);
  std::jthread other;
  const Inside inside("MPI_Recv");
  EXPECT_FALSE(gate_contended());
  other = std::jthread([&] {
    const Inside sending("MPI_Send");
    visit();
  });
  while (!gate_contended()) {
    std::this_thread::yield();
  }
  EXPECT_EQ(visits, 0);
  while (visits == 0) {
    pass_gate();
  }
  EXPECT_FALSE(gate_contended());
}

}  // namespace
}  // namespace weft
