// The two ways of closing the gate: a biased handshake, and a lock.
#include "runtime/progress/gate.hpp"

#include <atomic>

#include "runtime/progress/gate_lock.hpp"
#include "runtime/progress/progress.hpp"
#include "runtime/progress/sleep.hpp"
#include "system/waiting.hpp"

namespace weft {
namespace {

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
    for (Backoff backoff; background_inside_.load(std::memory_order_acquire);) {
      backoff.wait();
    }
  }

  std::atomic<bool> application_inside_ = false;
  std::atomic<bool> background_inside_ = false;
  bool usable_ = false;
};

constinit Handshake handshake;
constinit GateLock gate_lock;

[[gnu::flatten]] void enter_uncounted(const char* outer_call, const void* /*caller*/) {
  enter_gate(outer_call);
}

}  // namespace

constinit Entrance entrance{.enter = enter_uncounted, .leave = leave_gate};

void open_gate_after_fork() {
  gate_mode = GateMode::open;
  entrance.attended = profiling = false;
}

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
    entrance.attended = true;
  }
}

bool gate_contended() {
  return gate_mode == GateMode::locked ? gate_lock.contended() : handshake.contended();
}

void pass_gate() {
  if (gate_mode == GateMode::locked) {
    const Outside outside;
    gate_lock.offer();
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
