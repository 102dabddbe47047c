// The locks of osc_rdma in a simulated job, whose messages are delayed at random.
#include "components/osc_rdma/lock_tree.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>

namespace weft::osc_rdma {
namespace {

class Job {
 public:
  struct Rank {
    Rank(Job& job, int self, int ranks)
        : queue([&job, self](int origin) {
            job.post(self, origin, [&job, origin] { ++job[origin].replies; });
          }),
          tree(self, ranks, queue, [this, &job, self](int rank, LockWord word) {
            ++words;
            job.post(self, rank, [&job, self, rank, word] { job[rank].tree.receive(self, word); });
          }) {}

    LockQueue queue;
    LockTree tree;
    /// Grants, and confirmations of releases.
    int replies = 0;
    int words = 0;
  };

  Job(int ranks, unsigned seed) : random_(seed) {
    for (int rank = 0; rank < ranks; ++rank) {
      ranks_.emplace_back(*this, rank, ranks);
    }
  }

  Rank& operator[](int rank) { return ranks_[rank]; }
  int draw(std::size_t bound) { return static_cast<int>(random_() % bound); }

  void lock(int origin, int target, weft_osc_lock kind) {
    post(origin, target, [this, origin, target, kind] {
      ranks_[target].queue.request(origin, kind);
      ranks_[target].tree.advance();
    });
  }
  void unlock(int origin, int target) {
    post(origin, target, [this, origin, target] {
      ranks_[target].queue.release();
      ranks_[target].tree.advance();
      post(target, origin, [this, origin] { ++ranks_[origin].replies; });
    });
  }

  bool is_quiet() const { return busy_.empty(); }
  /// Only the messages from one rank to another keep their order.
  void deliver_one() {
    std::swap(busy_[draw(busy_.size())], busy_.back());
    Channel& channel = *busy_.back();
    const std::function<void()> arrival = std::move(channel.front());
    channel.pop_front();
    if (channel.empty()) {
      busy_.pop_back();
    }
    arrival();
  }
  void settle() {
    while (!is_quiet()) {
      deliver_one();
    }
  }

  struct Words {
    int most = 0;
    int total = 0;
  };
  /// Since the last call.
  Words count_words() {
    Words words;
    for (Rank& rank : ranks_) {
      words.most = std::max(words.most, rank.words);
      words.total += std::exchange(rank.words, 0);
    }
    return words;
  }

 private:
  using Channel = std::list<std::function<void()>>;

  void post(int from, int to, std::function<void()> arrival) {
    Channel& channel = channels_[{from, to}];
    if (channel.empty()) {
      busy_.push_back(&channel);
    }
    channel.push_back(std::move(arrival));
  }

  std::minstd_rand random_;
  std::deque<Rank> ranks_;
  std::map<std::pair<int, int>, Channel> channels_;
  std::vector<Channel*> busy_;
};

/// Every rank runs epochs: a lock of all, or up to three locks in the order of their ranks.
class Programs {
 public:
  Programs(int ranks, unsigned seed) : job(ranks, seed), programs_(ranks), users_(ranks) {}

  /// Moves a message or a rank on. `next_epoch` gives how many locks a rank takes next, 0 for the
  /// lock of all, or a negative number for no epoch.
  void step(const std::function<int(int rank)>& next_epoch) {
    if (!job.is_quiet() && job.draw(2) == 0) {
      job.deliver_one();
      return;
    }
    const int rank = job.draw(programs_.size());
    Program& program = programs_[rank];
    if (program.resume.empty()) {
      const int locks = next_epoch(rank);
      locks == 0 ? plan_lock_of_all(rank) : plan_locks(rank, locks);
    } else if (program.resume.front()()) {
      program.resume.pop_front();
      program.epochs += program.resume.empty() ? 1 : 0;
    }
  }

  int epochs_of(int rank) const { return programs_[rank].epochs; }
  bool have_run(int epochs) const {
    return std::ranges::all_of(programs_,
                               [&](const Program& each) { return each.epochs >= epochs; });
  }

  Job job;

 private:
  struct Program {
    /// Each answers whether it is over.
    std::deque<std::function<bool()>> resume;
    int epochs = 0;
  };
  struct Users {
    int readers = 0;
    int writers = 0;
  };

  void plan(int rank, const std::function<void()>& action,
            const std::function<bool()>& ready = nullptr) {
    programs_[rank].resume.emplace_back([=] {
      const bool now = !ready || ready();
      if (now) {
        action();
      }
      return now;
    });
  }

  void use(int target, weft_osc_lock kind, int change) {
    Users& users = users_[target];
    (kind == WEFT_OSC_SHARED ? users.readers : users.writers) += change;
    EXPECT_TRUE(users.writers == 0 || users.writers + users.readers == 1) << target;
  }

  void plan_lock_of_all(int rank) {
    const auto use_all = [this](int change) {
      for (int target = 0; target < std::ssize(users_); ++target) {
        use(target, WEFT_OSC_SHARED, change);
      }
    };
    LockTree* tree = &job[rank].tree;
    plan(rank, [=] { tree->enter(); });
    plan(rank, std::bind_front(use_all, 1), [=] { return tree->is_inside(); });
    plan(rank, [=] {
      use_all(-1);
      tree->leave();
    });
  }

  void plan_locks(int rank, int count) {
    std::map<int, weft_osc_lock> locks;
    for (int lock = 0; lock < count; ++lock) {
      locks[job.draw(users_.size())] = job.draw(3) == 0 ? WEFT_OSC_SHARED : WEFT_OSC_EXCLUSIVE;
    }
    const auto replied = [this, rank] { return std::exchange(job[rank].replies, 0) != 0; };
    for (const auto& lock : locks) {
      plan(rank, std::bind_front(&Job::lock, &job, rank, lock.first, lock.second));
      plan(rank, std::bind_front(&Programs::use, this, lock.first, lock.second, 1), replied);
    }
    for (const auto& lock : locks) {
      plan(rank, std::bind_front(&Programs::use, this, lock.first, lock.second, -1));
      plan(rank, std::bind_front(&Job::unlock, &job, rank, lock.first));
      plan(rank, std::function([] {}), replied);
    }
  }

  std::vector<Program> programs_;
  std::vector<Users> users_;
};

constexpr int most_steps = 2'000'000;

TEST(LockTree, KeepsWritersApartAndLeavesNoMessageInFlight) {
  constexpr int epochs = 5;
  for (unsigned seed = 1; seed <= 150; ++seed) {
    Programs programs(1 + static_cast<int>(seed % 30), seed);
    for (int step = 0; !programs.have_run(epochs); ++step) {
      ASSERT_LT(step, most_steps) << "a deadlock with seed " << seed;
      programs.step(
          [&](int rank) { return programs.epochs_of(rank) < epochs ? programs.job.draw(4) : -1; });
    }
    ASSERT_TRUE(programs.job.is_quiet()) << seed;
  }
}

/// All ranks but one never pause, and take the other kind of lock.
TEST(LockTree, StarvesNeitherKind) {
  constexpr int ranks = 23;
  for (int lonely = 0; lonely < ranks; ++lonely) {
    for (const bool locks_all : {false, true}) {
      Programs programs(ranks, 1 + lonely);
      for (int step = 0; programs.epochs_of(lonely) < 3; ++step) {
        ASSERT_LT(step, most_steps) << "rank " << lonely << " starves";
        programs.step([&](int rank) { return (rank == lonely) == locks_all ? 0 : 2; });
      }
    }
  }
}

TEST(LockTree, CostsEachOfManyRanksAFewWords) {
  constexpr int ranks = 100'000;
  constexpr int depth = 9;
  constexpr int last = ranks - 1;
  Job job(ranks, 1);
  const auto lock_all = [&](int rank) {
    job[rank].tree.enter();
    job.settle();
    ASSERT_TRUE(job[rank].tree.is_inside());
    job[rank].tree.leave();
  };
  const auto lock_one = [&](int rank) {
    job.lock(0, rank, WEFT_OSC_EXCLUSIVE);
    job.settle();
    ASSERT_EQ(std::exchange(job[0].replies, 0), 1);
    job.unlock(0, rank);
    job.settle();
    job[0].replies = 0;
  };

  lock_all(last);
  EXPECT_LE(job.count_words().total, 2 * depth);
  lock_all(last);
  EXPECT_EQ(job.count_words().total, 0);
  lock_one(ranks / 2);
  EXPECT_LE(job.count_words().total, 4 * depth);
  lock_one(ranks / 2);
  EXPECT_EQ(job.count_words().total, 0);

  // One after the other, so that no two requests can be combined on their way.
  for (int rank = last; rank >= 0; rank -= 19) {
    lock_all(rank);
  }
  EXPECT_LE(job.count_words().most, 7);
  for (int rank = last; rank >= 0; rank -= 19) {
    lock_one(rank);
  }
  EXPECT_LE(job.count_words().most, 10);
}

}  // namespace
}  // namespace weft::osc_rdma
