// Waiting for the gate, and handing it over.
#include "runtime/progress/gate_lock.hpp"

#include <sched.h>
#include <weft/spin.h>

#include <algorithm>
#include <utility>

#include "system/waiting.hpp"

namespace weft {
namespace {

/// The pauses between two looks at the lock double from the one number to the other.
constexpr int shortest_gap = 8;
constexpr int longest_gap = 256;
/// A waiter claims the gate after this many looks in a row that found the holder making calls.
constexpr int looks_per_turn = 12;
/// After this many that found nothing changed, the holder may be waiting for our CPU.
constexpr int looks_before_yield = 8;
/// A claim stops all others, so a waiter that is short of a CPU itself makes one only this late.
constexpr Nanoseconds overdue_after = 10 * millisecond;

}  // namespace

void Backoff::wait() {
  if (turns_ < spins) {
    weft_relax();
  } else if (turns_ < spins + yields) {
    sched_yield();
  } else {
    usleep(100);
  }
  turns_ = std::min(turns_ + 1, spins + yields);
}

void GateLock::offer() {
  offered_.store(true, std::memory_order_relaxed);
  const auto taken = [this] { return locked() || !contended(); };
  for (int turn = 0; turn < 32 && !taken(); ++turn) {
    weft_relax();
  }
  if (!taken()) {
    sched_yield();
  }
  offered_.store(false, std::memory_order_relaxed);
}

bool GateLock::try_lock_until(Nanoseconds deadline) {
  waiters_.fetch_add(1, std::memory_order_relaxed);
  claims_.fetch_add(1, std::memory_order_relaxed);
  bool taken = false;
  for (Backoff backoff; !(taken = try_lock()) && monotonic_time() < deadline;) {
    backoff.wait();
  }
  claims_.fetch_sub(1, std::memory_order_relaxed);
  waiters_.fetch_sub(1, std::memory_order_relaxed);
  return taken;
}

void GateLock::wait_for_turn() {
  waiters_.fetch_add(1, std::memory_order_relaxed);
  if (!enter_in_a_lull()) {
    claims_.fetch_add(1, std::memory_order_relaxed);
    for (Backoff backoff; locked() || !try_lock();) {
      backoff.wait();
    }
    claims_.fetch_sub(1, std::memory_order_relaxed);
  }
  waiters_.fetch_sub(1, std::memory_order_relaxed);
}

/// Takes the lock once it is offered, or nobody has taken it between two looks. Returns false when
/// it is time for a claim.
bool GateLock::enter_in_a_lull() {
  const Nanoseconds due = monotonic_time() + overdue_after;
  Backoff backoff(Backoff::spins);
  int gap = shortest_gap;
  int busy_looks = 0;
  int still_looks = 0;
  for (std::uint32_t seen = moves(); busy_looks < looks_per_turn;) {
    for (int pause = 0; pause < gap && !offered(); ++pause) {
      weft_relax();
    }
    const std::uint32_t now = moves();
    const bool entered_since = now - std::exchange(seen, now) > 1;
    if ((now & held) == 0 && (!entered_since || offered()) && !claimed() && try_lock()) {
      return true;
    }
    if (entered_since) {
      ++busy_looks;
      still_looks = 0;
      gap = std::min(2 * gap, longest_gap);
    } else if (++still_looks >= looks_before_yield) {
      if (monotonic_time() >= due) {
        return false;
      }
      busy_looks = 0;
      gap = shortest_gap;
      backoff.wait();
    }
  }
  return false;
}

}  // namespace weft
