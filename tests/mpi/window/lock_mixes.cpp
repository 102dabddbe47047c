// Random mixes of MPI_Win_lock_all, shared locks and exclusive ones.
#include <array>
#include <random>
#include <thread>
#include <utility>

#include "test_window.hpp"

namespace weft::test {
namespace {

/// A rank's memory is a balance and a copy of it, which writers change one at a time.
class Accounts {
 public:
  explicit Accounts(Flavor flavor) : window(flavor, 2 * sizeof(int)) {}

  int balance_of(int owner) const {
    std::array<int, 2> cells{-1, -2};
    OK(MPI_Get(cells.data(), 2, MPI_INT, owner, window.at(owner), 2, MPI_INT, window));
    OK(MPI_Win_flush(owner, window));
    EXPECT_EQ(cells[0], cells[1]) << owner;
    return cells[0];
  }

  void add(int owner, int amount) const {
    const int balance = balance_of(owner) + amount;
    for (int cell = 0; cell < 2; ++cell) {
      OK(MPI_Put(&balance, 1, MPI_INT, owner, window.at(owner, cell * sizeof(int)), 1, MPI_INT,
                 window));
      OK(MPI_Win_flush(owner, window));
    }
  }

  /// It goes down the ranks, against the order in which they are locked.
  int total() const {
    const LockAll epoch(window);
    int sum = 0;
    for (int owner = ranks() - 1; owner >= 0; --owner) {
      sum += balance_of(owner);
    }
    return sum;
  }

  TestWindow window;
};

/// Locks up to four ranks in their order, and moves money among those that it locks exclusively.
void transfer(const Accounts& accounts, std::minstd_rand& random) {
  std::map<int, int> locks;
  for (auto count = 1 + random() % 4; count > 0; --count) {
    const int kind = random() % 3 == 0 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE;
    locks[static_cast<int>(random() % ranks())] = kind;
  }
  int payer = -1;
  for (const auto& [owner, kind] : locks) {
    OK(MPI_Win_lock(kind, owner, 0, accounts.window));
    if (kind == MPI_LOCK_SHARED) {
      accounts.balance_of(owner);
    } else if (payer < 0) {
      payer = owner;
    } else {
      accounts.add(payer, -1 - rank());
      accounts.add(owner, 1 + rank());
    }
  }
  for (const auto& [owner, kind] : locks) {
    OK(MPI_Win_unlock(owner, accounts.window));
  }
}

ON_EVERY_FLAVOR(LockMixes);

TEST_P(LockMixes, NeverShowHalfOfATransfer) {
  const Accounts accounts(GetParam());
  std::minstd_rand random(1000 * (1 + static_cast<int>(GetParam())) + rank());
  for (int round = 0; round < 40; ++round) {
    if (random() % 3 == 0) {
      EXPECT_EQ(accounts.total(), 0);
    } else {
      transfer(accounts, random);
    }
  }
  EXPECT_EQ(accounts.total(), 0);
}

ON_EVERY_FLAVOR(LockMixesOfThreads);

/// The threads of even ranks write to different ranks, while odd ranks lock all until they are
/// done.
TEST_P(LockMixesOfThreads, LoseNoUpdate) {
  constexpr int rounds = 20;
  constexpr int thread_count = 2;
  ASSERT_EQ(ranks() % thread_count, 0) << "two threads of a rank would meet on one owner";
  const Accounts accounts(GetParam());
  if (rank() % 2 == 0) {
    std::array<std::jthread, thread_count> threads;
    for (int thread = 0; thread < thread_count; ++thread) {
      threads[thread] = std::jthread([&, thread] {
        for (int round = 0; round < rounds; ++round) {
          const int owner = (rank() + round * thread_count + thread) % ranks();
          OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, owner, 0, accounts.window));
          accounts.add(owner, 1);
          OK(MPI_Win_unlock(owner, accounts.window));
        }
      });
    }
  }
  for (int seen = 0; seen < ranks() / 2 * thread_count * rounds;) {
    const int before = std::exchange(seen, accounts.total());
    ASSERT_GE(seen, before);
  }
}

}  // namespace
}  // namespace weft::test
