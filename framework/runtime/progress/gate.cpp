// The two ways of closing the gate: a biased handshake, and a lock.
#include "runtime/progress/gate.hpp"

#include <sched.h>
#include <weft/spin.h>

#include <algorithm>
#include <atomic>

#include "runtime/progress/progress.hpp"
#include "runtime/progress/sleep.hpp"
#include "system/waiting.hpp"

namespace weft {
namespace {

// Biased mode is Dekker's handshake: each side raises its flag and then reads the other's. The
// background thread's membarrier stands in for the application's fence.
constinit std::atomic<bool> application_inside = false;
constinit std::atomic<bool> background_inside = false;
constinit bool can_bias = false;

// A queue lock would stall everyone behind a waiter that has lost its CPU, so this one has no
// order. Threads that wait for long call `pass_gate`, which keeps it fair enough.
constinit std::atomic<bool> gate_locked = false;
constinit std::atomic<int> threads_at_gate = 0;
// A thread that makes call after call is back before any waiter sees the gate open. So those that
// have waited this long go first.
constexpr Nanoseconds overdue_after = 10 * millisecond;
constinit std::atomic<int> overdue_threads = 0;

bool somebody_is_overdue() {
  return overdue_threads.load(std::memory_order_relaxed) != 0;
}

/// The holder is usually about to leave, but may have lost its CPU or be in a system call.
template <class Condition>
void spin_until(Condition over) {
  constexpr int spins = 64;
  constexpr int yields = 1024;
  for (int turn = 0; !over(); turn = std::min(turn + 1, spins + yields)) {
    if (turn < spins) {
      weft_relax();
    } else if (turn < spins + yields) {
      sched_yield();
    } else {
      usleep(100);
    }
  }
}

bool try_lock_gate() {
  return !gate_locked.exchange(true, std::memory_order_acquire);
}

[[gnu::noinline]] void wait_for_lock() {
  threads_at_gate.fetch_add(1, std::memory_order_relaxed);
  const auto got_in = [] {
    return !gate_locked.load(std::memory_order_relaxed) && try_lock_gate();
  };
  const Nanoseconds due = monotonic_time() + overdue_after;
  bool inside = false;
  spin_until([&] {
    inside = !somebody_is_overdue() && got_in();
    return inside || monotonic_time() >= due;
  });
  if (!inside) {
    overdue_threads.fetch_add(1, std::memory_order_relaxed);
    spin_until(got_in);
    overdue_threads.fetch_sub(1, std::memory_order_relaxed);
  }
  threads_at_gate.fetch_sub(1, std::memory_order_relaxed);
}

[[gnu::noinline]] void wait_for_background() {
  spin_until([] { return !background_inside.load(std::memory_order_acquire); });
}

}  // namespace

void prepare_gate() {
  can_bias = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void enter_gate() {
  if (gate_mode == GateMode::locked) {
    if (somebody_is_overdue() || !try_lock_gate()) [[unlikely]] {
      wait_for_lock();
    }
    return;
  }
  application_inside.store(true, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (background_inside.load(std::memory_order_acquire)) [[unlikely]] {
    wait_for_background();
  }
}

void leave_gate() {
  share_news();
  (gate_mode == GateMode::locked ? gate_locked : application_inside)
      .store(false, std::memory_order_release);
}

void tighten_gate(GateMode mode) {
  if (mode == GateMode::biased && !can_bias) {
    mode = GateMode::locked;
  }
  if (mode > gate_mode) {
    (mode == GateMode::locked ? gate_locked : application_inside).store(true);
    gate_mode = mode;
  }
}

bool gate_contended() {
  if (gate_mode == GateMode::locked) {
    return threads_at_gate.load(std::memory_order_relaxed) != 0;
  }
  return background_inside.load(std::memory_order_relaxed) &&
         application_inside.load(std::memory_order_relaxed);
}

void pass_gate() {
  if (gate_mode == GateMode::locked) {
    const Outside outside;
    const auto taken = [] {
      return gate_locked.load(std::memory_order_relaxed) || !gate_contended();
    };
    for (int turn = 0; turn < 16 && !taken(); ++turn) {
      weft_relax();
    }
    if (!taken()) {
      sched_yield();
    }
  }
}

bool try_enter_gate_from_background() {
  if (gate_mode == GateMode::locked) {
    return try_lock_gate();
  }
  if (application_inside.load(std::memory_order_relaxed)) {
    return false;
  }
  background_inside.store(true);
  if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) && !application_inside.load()) {
    return true;
  }
  background_inside.store(false, std::memory_order_release);
  return false;
}

void leave_gate_from_background() {
  share_news();
  (gate_mode == GateMode::locked ? gate_locked : background_inside)
      .store(false, std::memory_order_release);
}

}  // namespace weft
