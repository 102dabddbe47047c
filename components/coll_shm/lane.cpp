// The layout of a lane, and finding room in it.
#include "lane.hpp"

#include <weft/spin.h>

#include <utility>

#include "tuning.hpp"

namespace weft::shm {

Count Lane::footprint(int ranks, Count piece) {
  const auto words = static_cast<Count>(sizeof(Finished) + slots_for(ranks) * sizeof(Slot));
  return ranks * (words + pieces_in_bank * piece);
}

Lane::Lane(const Members& members, std::byte* memory, Count piece, RoundNumber first)
    : Members(members),
      piece_size(piece),
      next_(first),
      settled_(first - 1),
      roughly_(first - 1),
      slot_mask_(slots_for(ranks) - 1),
      rough_step_(slots_for(ranks) / 4 * call_step),
      finished_(reinterpret_cast<Finished*>(memory)),
      slots_(reinterpret_cast<Slot*>(finished_ + ranks)),
      banks_(reinterpret_cast<std::byte*>(slots_ + slots_for(ranks) * ranks)),
      stores_(crowded ? tuning.stores.value_or(Stores::cached) : tuning.stores) {}

void Lane::start_trading() {
  for (; ranks == 2 && held_ < cells / 2; ++held_) {
    held_cells_[held_] = 2 * bank_size() + (2 * held_ + rank) * piece_size;
  }
}

void Lane::write_long(std::byte* to, const void* from, Count size) const {
  streamed_copies += stores_.copy(to, from, size) != 0 ? 1 : 0;
}

// Processors that lack the instruction ignore it.
#if defined(__x86_64__)
[[gnu::target("prfchw")]]
#endif
void Lane::fetch_to_write(RoundNumber number) const {
  __builtin_prefetch(slots_of(number) + rank, 1);
  // Otherwise GCC finds that this function does nothing, and drops every call of it.
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

void Lane::pause_for(RoundNumber first, int other) {
  constexpr std::int64_t microsecond = 1000;
  constexpr RoundNumber quick_stream = 3 * call_step;
  constexpr Count longest_rest = 2048;
  const RoundNumber soon = soon_after(first);
  const auto leads = [&] { return has_passed(other, soon + rough_step_); };
  RoundNumber before = 0;
  RoundNumber reached = first;
  do {
    for (const std::int64_t end = contest_clock() + microsecond;
         !leads() && contest_clock() < end;) {
      weft_relax();
    }
    before = std::exchange(reached, finished_[other].exactly.load(std::memory_order_relaxed));
  } while (!leads() && reached >= before + quick_stream - 1);

  if (!has_passed(other, soon)) {
    until_pause_ = std::exchange(rest_, std::min(2 * rest_, longest_rest));
    return;
  }
  rest_ = shortest_rest;
  for (RoundNumber call = first; call <= soon; call += call_step) {
    __builtin_prefetch(slots_of(call) + other);
  }
}

/// Posts follow each other, but turn back after a few, so that short ones touch little memory.
Lane::Place Lane::place_in_bank(RoundNumber slot_used, Count share) const {
  // Processors fetch cache lines in pairs.
  constexpr Count line_pair = 128;
  const Count size = (share + line_pair - 1) & -line_pair;
  const Range last = bank_uses_[banked_posts_ % bank_uses_.size()].in_bank;
  const Count turn =
      std::min(bank_size(), std::min(slots_for(ranks) / 4, std::ssize(bank_uses_)) * size);
  const Count begin = last.end + size > turn && size <= last.begin ? 0 : last.end;

  const RoundNumber oldest = bank_uses_[(banked_posts_ + 1) % bank_uses_.size()].after;
  Place place{std::max(slot_used, oldest), {begin, begin + size}};
  for (const Place& use : bank_uses_) {
    if (use.in_bank.begin < place.in_bank.end && begin < use.in_bank.end) {
      place.after = std::max(place.after, use.after);
    }
  }
  return place;
}

/// The rough word does if it is sure to get there through the calls before `first`.
RoundNumber Lane::finished_by(int other, RoundNumber needed, RoundNumber first) const {
  const Finished& finished = finished_[other];
  return (needed + 2 * rough_step_ < first ? finished.roughly : finished.exactly)
      .load(std::memory_order_acquire);
}

int Lane::laggard(const Place& place, RoundNumber first) {
  if (settled(place)) {
    return -1;
  }
  RoundNumber least = next_;
  for (int other = 0; other < ranks; ++other) {
    least = std::min(least, finished_by(other, place.after, first));
    if (least < place.after) {
      return other;
    }
  }
  settled_ = least;
  return -1;
}

}  // namespace weft::shm
