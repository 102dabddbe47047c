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

/// Dekker's: each side raises its flag and then reads the other's. The background thread's
/// membarrier stands in for the application's fence.
class Handshake {
 public:
  void prepare() { usable_ = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED); }
  bool usable() const { return usable_; }

  void enter() {
    application_inside_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (background_inside_.load(std::memory_order_acquire)) [[unlikely]] {
      wait_for_background();
    }
  }
  void leave() { application_inside_.store(false, std::memory_order_release); }

  bool try_enter_from_background() {
    if (application_inside_.load(std::memory_order_relaxed)) {
      return false;
    }
    background_inside_.store(true);
    if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) && !application_inside_.load()) {
      return true;
    }
    leave_from_background();
    return false;
  }
  void leave_from_background() { background_inside_.store(false, std::memory_order_release); }

  bool contended() const {
    return background_inside_.load(std::memory_order_relaxed) &&
           application_inside_.load(std::memory_order_relaxed);
  }

 private:
  [[gnu::noinline]] void wait_for_background() {
    spin_until([this] { return !background_inside_.load(std::memory_order_acquire); });
  }

  std::atomic<bool> application_inside_ = false;
  std::atomic<bool> background_inside_ = false;
  bool usable_ = false;
};

/// A queue lock would stall everyone behind a waiter that has lost its CPU, so this one has no
/// order. Threads that wait for long call `pass_gate`, which keeps it fair enough.
class GateLock {
 public:
  void lock() {
    if (somebody_is_overdue() || !try_lock()) [[unlikely]] {
      wait_for_turn();
    }
  }
  bool try_lock() { return !locked_.exchange(true, std::memory_order_acquire); }
  void unlock() { locked_.store(false, std::memory_order_release); }

  bool locked() const { return locked_.load(std::memory_order_relaxed); }
  bool contended() const { return waiters_.load(std::memory_order_relaxed) != 0; }

 private:
  /// A thread that makes call after call is back before any waiter sees the gate open. So those
  /// that have waited this long go first.
  static constexpr Nanoseconds overdue_after = 10 * millisecond;

  bool somebody_is_overdue() const { return overdue_.load(std::memory_order_relaxed) != 0; }

  [[gnu::noinline]] void wait_for_turn() {
    waiters_.fetch_add(1, std::memory_order_relaxed);
    const auto got_in = [this] { return !locked() && try_lock(); };
    const Nanoseconds due = monotonic_time() + overdue_after;
    bool inside = false;
    spin_until([&] {
      inside = !somebody_is_overdue() && got_in();
      return inside || monotonic_time() >= due;
    });
    if (!inside) {
      overdue_.fetch_add(1, std::memory_order_relaxed);
      spin_until(got_in);
      overdue_.fetch_sub(1, std::memory_order_relaxed);
    }
    waiters_.fetch_sub(1, std::memory_order_relaxed);
  }

  std::atomic<bool> locked_ = false;
  std::atomic<int> waiters_ = 0;
  std::atomic<int> overdue_ = 0;
};

constinit Handshake handshake;
constinit GateLock gate_lock;

}  // namespace

void prepare_gate() {
  handshake.prepare();
}

void enter_gate(const char* outer_call) {
  if (outer_call == nullptr) {
    gate_mode == GateMode::locked ? gate_lock.lock() : handshake.enter();
  }
}

void leave_gate(const char* outer_call) {
  if (outer_call == nullptr) {
    share_news();
    gate_mode == GateMode::locked ? gate_lock.unlock() : handshake.leave();
  }
}

void tighten_gate(GateMode mode) {
  if (mode == GateMode::biased && !handshake.usable()) {
    mode = GateMode::locked;
  }
  if (mode > gate_mode) {
    // No other thread uses the new way in yet, so this does not wait.
    mode == GateMode::locked ? gate_lock.lock() : handshake.enter();
    gate_mode = mode;
  }
}

bool gate_contended() {
  return gate_mode == GateMode::locked ? gate_lock.contended() : handshake.contended();
}

void pass_gate() {
  if (gate_mode == GateMode::locked) {
    const Outside outside;
    const auto taken = [] { return gate_lock.locked() || !gate_lock.contended(); };
    for (int turn = 0; turn < 16 && !taken(); ++turn) {
      weft_relax();
    }
    if (!taken()) {
      sched_yield();
    }
  }
}

bool try_enter_gate_from_background() {
  return gate_mode == GateMode::locked ? gate_lock.try_lock()
                                       : handshake.try_enter_from_background();
}

void leave_gate_from_background() {
  share_news();
  gate_mode == GateMode::locked ? gate_lock.unlock() : handshake.leave_from_background();
}

}  // namespace weft
