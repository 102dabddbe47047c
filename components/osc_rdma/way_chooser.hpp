// Whether a put or get on one node finishes sooner by messages, with the target doing its share, or
// through the btl's put and get, which need nothing from it. Either can be five times the quicker,
// so the copy engine's contests decide. A turn lasts from an operation to the end of its flush.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <weft/copy/contest.hpp>

namespace weft::osc_rdma {

enum class Way : std::uint8_t { messages, transfer };
enum class Direction : std::uint8_t { put, get };

/// One turn in this many is timed.
using WayContest = Contest<Way, 16>;

class WayChooser {
 public:
  /// Whether the target counts as computing, since it was slow to answer. A rank that has only just
  /// left MPI still looks awake, but may not answer for milliseconds.
  bool target_is_shunned() {
    if (shunned_until_ != 0 && contest_clock() >= shunned_until_) [[unlikely]] {
      shunned_until_ = 0;
    }
    return shunned_until_ != 0;
  }

  /// For an operation that finds the target asleep. Nothing that we do would wake it, so now and
  /// then this answers that it is worth asking who sleeps there.
  bool should_wake_target() { return ++slept_through_ > patience_; }
  void note_waking() {
    slept_through_ = 0;
    patience_ = std::min(2 * patience_, most_patience);
  }
  /// The target's progress thread has had to serve, so more messages would take the program's CPU.
  void note_absence() { shunned_until_ = std::max(shunned_until_, contest_clock() + dozing_off); }
  void note_attention() {
    slept_through_ = 0;
    patience_ = least_patience;
  }

  [[gnu::noinline]] Way start_turn(Direction direction, std::uint64_t size) {
    if (std::uint64_t& passed = warmed_[static_cast<int>(direction)];
        size >= first_class / 2 && passed < warm_up) [[unlikely]] {
      passed += size;
      turn_ = {nullptr, Way::messages, size, contest_clock()};
      return Way::messages;
    }
    const std::size_t size_class = std::bit_width(size / first_class);
    WayContest& contest =
        contests_[static_cast<int>(direction)][std::min(size_class, size_classes - 1)];
    const auto [way, timed] = contest.next();
    turn_ = {timed ? &contest : nullptr, way, size,
             timed || size > first_class ? contest_clock() : 0};
    return way;
  }

  /// Operations that share a flush go the same way, unless one dwarfs those before it.
  Way join_turn(Direction direction, std::uint64_t size) {
    if (size > 4 * turn_.bytes) {
      return start_turn(direction, size);
    }
    turn_.bytes += size;
    return turn_.way;
  }

  /// An operation of the turn had no choice, so its time says nothing.
  void spoil_turn() { turn_.timed = nullptr; }

  /// `overdue` is the time for which the flush waited after an answer was due.
  void end_turn(std::int64_t overdue) {
    if (turn_.timed != nullptr) [[unlikely]] {
      turn_.timed->note(turn_.way, static_cast<float>(contest_clock() - turn_.start + 1) /
                                       static_cast<float>(std::max(turn_.bytes, first_class)));
    }
    if (const std::int64_t lost =
            overdue - static_cast<std::int64_t>(turn_.bytes / least_bytes_per_nanosecond);
        lost > 0) [[unlikely]] {
      shun(lost);
    }
    turn_ = {};
  }

  /// A program that waits for requests may never flush.
  void end_turn_by_request() {
    const bool watched = turn_.start != 0 && turn_.way == Way::messages;
    end_turn(watched ? contest_clock() - turn_.start - slow_answer : 0);
  }

 private:
  /// One slow answer may be the host's doing. Those that lose more than messages have
  /// saved since the last are not.
  void shun(std::int64_t lost) {
    const std::int64_t now = contest_clock();
    const bool again = now - last_shunning_ends_ < 2 * lost;
    shunning_factor_ = again ? std::min(4 * shunning_factor_, highest_factor) : 1;
    last_shunning_ends_ = shunned_until_ =
        now + std::min(lost * shunning_factor_, longest_shunning);
  }

  static constexpr int least_patience = 32;
  static constexpr int most_patience = 1 << 14;
  /// Long enough for a progress thread that we have woken to fall asleep again.
  static constexpr std::int64_t dozing_off = 200'000;
  /// All that is shorter costs about the same.
  static constexpr std::uint64_t first_class = 2048;
  static constexpr std::size_t size_classes = 14;
  /// The first messages take the page faults of the btl's buffers, and would lose for good: trials
  /// are too short to get past those. Short ones seldom meet a new page.
  static constexpr std::uint64_t warm_up = std::uint64_t{512} << 10U;
  static constexpr std::int64_t highest_factor = 16;
  static constexpr std::int64_t longest_shunning = 200'000'000;
  static constexpr std::int64_t slow_answer = 20'000;
  static constexpr std::uint64_t least_bytes_per_nanosecond = 2;

  struct Turn {
    WayContest* timed = nullptr;
    Way way = Way::messages;
    std::uint64_t bytes = 0;
    std::int64_t start = 0;
  };

  Turn turn_;
  std::int64_t shunned_until_ = 0;
  std::int64_t last_shunning_ends_ = 0;
  std::int64_t shunning_factor_ = 1;
  int slept_through_ = 0;
  int patience_ = least_patience;
  std::array<std::uint64_t, 2> warmed_{};
  std::array<std::array<WayContest, size_classes>, 2> contests_{};
};

}  // namespace weft::osc_rdma
