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
using WayContest = Contest<Way, 8>;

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

  Way start_turn(Direction direction, std::uint64_t size) {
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
                                       static_cast<float>(turn_.bytes));
    }
    if (const std::int64_t lost =
            overdue - static_cast<std::int64_t>(turn_.bytes / least_bytes_per_nanosecond);
        lost > 0) [[unlikely]] {
      shunned_until_ = contest_clock() + std::min(lost * shunning_factor, longest_shunning);
    }
    turn_ = {};
  }

  /// A program that waits for requests may never flush.
  void end_turn_by_request() {
    const bool watched = turn_.start != 0 && turn_.way == Way::messages;
    end_turn(watched ? contest_clock() - turn_.start - slow_answer : 0);
  }

 private:
  static constexpr std::uint64_t first_class = 2048;
  static constexpr std::size_t size_classes = 14;
  /// So a target that keeps leaving costs at most a sixteenth of the time.
  static constexpr std::int64_t shunning_factor = 16;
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
  std::array<std::array<WayContest, size_classes>, 2> contests_{};
};

}  // namespace weft::osc_rdma
