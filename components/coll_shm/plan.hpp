// Algorithms that run while the application does something else, and their queue on a lane.
#pragma once

#include "call.hpp"

struct weft_coll_plan {};

namespace weft::shm {

class Queue;

/// A nonblocking or persistent call.
class Plan : public weft_coll_plan {
 public:
  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan();

  /// Where it runs.
  Queue* queue = nullptr;
  /// If not null, it is counted up when the plan is discarded.
  std::atomic<std::uint64_t>* departures = nullptr;

 private:
  friend class Queue;

  /// The steps of its algorithm.
  virtual const Algorithm& outline() const = 0;
  virtual Count share(Count index) const = 0;
  virtual void post(Count index, std::byte* to, const Round& before) const = 0;
  virtual int sources(Count index) const = 0;
  virtual void collect(Count index, const Round& posts) const = 0;

  /// How far a plan that is under way has got.
  struct State {
    Plan* next;
    weft_completion* completion;
    RoundNumber first;
    RoundNumber end;
    Count posted;
    Count collected;
    /// The sources that are known to have posted the round to be collected.
    int arrived;
  };
  State state_{};
};

template <class Steps>
class PlanOf final : public Plan {
 public:
  PlanOf(const Lane& lane, const weft_coll_call& call) : steps_(lane, call) {}

 private:
  const Algorithm& outline() const override { return steps_; }
  Count share(Count index) const override { return steps_.share(index); }
  void post(Count index, std::byte* to, const Round& before) const override {
    if (index == 0) {
      steps_.begin();
    }
    steps_.post(index, to, before);
  }
  int sources(Count index) const override { return steps_.sources(index); }
  void collect(Count index, const Round& posts) const override {
    steps_.collect(index, posts);
    if (index + 1 == steps_.rounds) {
      steps_.end();
    }
  }

  Steps steps_;
};

/// The plans that are under way on one lane. Every rank starts them in the same order, and they end
/// in it. A plan makes its first post as soon as those before it have made all of theirs, so a rank
/// that starts several short ones and then computes holds nobody up.
class Queue : private weft_progress_hook {
 public:
  /// Takes the arguments of a lane.
  Queue(const Members& members, std::byte* memory, Count piece, RoundNumber first)
      : weft_progress_hook{.poll = poll_plans, .descriptor = -1},
        lane_(members, memory, piece, first) {}

  /// Comes before the first is made.
  static void watch_for_failures();

  const Lane& lane() const { return lane_; }
  /// Answers as `weft_coll.start` does.
  weft_status start(Plan& plan, weft_completion* completion);

 private:
  static int poll_plans(weft_progress_hook* self);
  bool post_next(Plan& plan);
  void post_first_rounds();
  bool has_arrived(Plan& plan);
  bool advance(Plan& plan);
  [[gnu::cold]] void require_hope() const;
  weft_status advance_oldest();

  /// Set for good once a process has failed, or a communicator has been interrupted.
  static inline constinit bool troubled_ = false;

  Lane lane_;
  Plan* oldest_ = nullptr;
  Plan* newest_ = nullptr;
  /// The oldest that has more to post.
  Plan* posting_ = nullptr;
  /// The rank that has last held a plan up.
  int awaited_ = 0;
  bool moved_ = false;
};

}  // namespace weft::shm
