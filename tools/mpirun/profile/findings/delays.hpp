// Who waited for whom, and where. Hosts' clocks are not in step, so it is judged from durations.
#pragma once

#include <span>
#include <vector>

#include "profile/findings/summary.hpp"

namespace weft::mpirun {

/// The calls that one party made together.
struct Gathering {
  struct Member {
    int rank = 0;
    /// Its costliest; `Tally::none` if it made no call.
    int origin = Tally::none;
    CallSums sums;
  };

  std::uint64_t party = 0;
  /// In order of rank.
  std::vector<Member> members;
  /// Whether they are all of the party.
  bool is_whole = false;
  /// Whether no member can leave a call before the last has entered it.
  bool holds_everyone = false;
  /// The least that a member was held: the most that the calls can have cost by themselves.
  double least = 0;
  /// The members that were held about that little, and so came last or had no need to wait.
  std::vector<int> quickest;

  const Member* member(int rank) const;
};

/// The time that one rank lost at one origin, beyond what the ranks at the other end spent.
struct Delay {
  int origin = 0;
  /// A part of the run: per thread.
  double seconds = 0;
  /// Null for messages and one-sided calls, which have `peers`, the longest awaited first.
  /// For a lock, they are the ranks that held it.
  const Gathering* gathering = nullptr;
  std::vector<int> peers;

  /// The ranks that it may have waited for directly.
  std::span<const int> suspects() const { return gathering ? gathering->quickest : peers; }
};

struct JobDelays {
  explicit JobDelays(const JobSummary& job);
  JobDelays(const JobDelays&) = delete;

  std::vector<Gathering> gatherings;
  /// For each rank its longest few, in that order.
  std::vector<std::vector<Delay>> of_rank;
};

}  // namespace weft::mpirun
