// Finding out which of two ways of doing a job is quicker just now. No table can say: it turns on
// the processor, on the price of a system call, and on where a virtual machine's host has put the
// cores at this moment. So some turns are timed, and now and then the slower way is tried again.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

namespace weft {

/// Nanoseconds from some fixed moment.
inline std::int64_t contest_clock() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// `Way` is an enumeration of two values, 0 and 1. The first leads until the second has beaten it.
/// One turn in `turns_per_timing` is timed, which costs about 50 ns.
template <class Way, int turns_per_timing>
class Contest {
 public:
  struct Turn {
    Way way;
    /// Whether to `note` its cost. That may come after further turns, or never.
    bool timed;
  };

  Contest() = default;
  /// For a second way that seldom wins: it is first tried after about this many turns.
  explicit Contest(int first_rest)
      : until_trial_(std::max(first_rest / turns_per_timing, 2)), rest_(until_trial_) {}

  Turn next() { return --until_timed_ > 0 ? Turn{leader_, false} : next_timed(); }

  /// `cost` is above zero, in any unit that is the same for every turn.
  void note(Way way, float cost) {
    costs_of(way).add(cost);
    const float challenger = costs_of(other(leader_)).typical();
    if (challenger > 0 && challenger < clear_win * costs_of(leader_).typical()) {
      leader_ = other(leader_);
    }
  }

 private:
  static_assert(turns_per_timing <= 64, "a rest is at least two timings");
  static constexpr int turns_per_trial = 3;
  static constexpr float clear_win = 0.95F;
  /// Trials are spaced so that they lose one part in this many, within these counts of turns.
  static constexpr float parts = 150;
  static constexpr float shortest_rest = 128;
  static constexpr float longest_rest = 2048;

  /// The median of three forgets an interrupt or a cold cache at once, and follows a real change.
  class Costs {
   public:
    void add(float cost) { last_ = {last_[1], last_[2], cost}; }
    /// 0 until there are two.
    float typical() const {
      return std::clamp(last_[2], std::min(last_[0], last_[1]), std::max(last_[0], last_[1]));
    }

   private:
    std::array<float, 3> last_{};
  };

  static Way other(Way way) { return static_cast<Way>(1 - static_cast<int>(way)); }
  Costs& costs_of(Way way) { return costs_[static_cast<int>(way)]; }

  Turn next_timed() {
    if (trial_left_ == 0 && until_trial_-- == 0) {
      trial_left_ = turns_per_trial;
      tried_ = other(leader_);
      // The first trials come close together, as the first costs include page faults.
      until_trial_ = rest_ = std::min(4 * rest_, affordable_rest());
    }
    if (trial_left_ > 0) {
      --trial_left_;
      until_timed_ = 1;
      return {tried_, true};
    }
    until_timed_ = rest_ == 1 ? 1 : turns_per_timing;
    return {leader_, true};
  }

  int affordable_rest() {
    const float best = costs_of(leader_).typical();
    const float loss = best > 0 ? costs_of(other(leader_)).typical() / best - 1 : 0;
    return static_cast<int>(
        std::clamp(loss * turns_per_trial * parts, shortest_rest, longest_rest) / turns_per_timing);
  }

  std::array<Costs, 2> costs_{};
  int until_timed_ = 1;
  int until_trial_ = turns_per_trial;  ///< In timings, as is `rest_`.
  int rest_ = 1;
  int trial_left_ = 0;
  Way leader_{};
  Way tried_{};
};

}  // namespace weft
