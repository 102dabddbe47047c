// The two ways of closing the gate: a biased handshake, and a lock. A visit uses either.
#include "runtime/progress/gate.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "runtime/checkers/thread_order.hpp"
#include "runtime/progress/gate_lock.hpp"
#include "runtime/progress/progress.hpp"
#include "runtime/progress/sleep.hpp"
#include "runtime/progress/threads_in_calls.hpp"
#include "runtime/progress/visit.hpp"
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
    if (application_inside_.load(std::memory_order_relaxed) || visitor_waits || !raise_flag()) {
      return false;
    }
    if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) && !application_inside_.load()) {
      return true;
    }
    leave_from_background();
    return false;
  }
  void leave_from_background() { background_inside_.store(false, std::memory_order_release); }

  bool contended() const {
    return visitor_waits.load(std::memory_order_relaxed) ||
           (background_inside_.load(std::memory_order_relaxed) &&
            application_inside_.load(std::memory_order_relaxed));
  }

  /// A visitor shares the background thread's flag, but keeps it raised until it gets in.
  bool raise_flag() { return !background_inside_.exchange(true); }
  bool application_inside() const { return application_inside_; }
  /// Whether it stands at the gate, and will for as long as the caller's flag is raised.
  bool application_waits() const { return application_waits_; }

  std::atomic<bool> visitor_waits = false;

 private:
  [[gnu::noinline]] void wait_for_background() {
    // The flag may be raised again, by a visitor that still sees us waiting.
    while (background_inside_) {
      application_waits_ = true;
      for (Backoff backoff; background_inside_.load(std::memory_order_acquire);) {
        backoff.wait();
      }
      application_waits_ = false;
    }
  }

  std::atomic<bool> application_inside_ = false;
  std::atomic<bool> application_waits_ = false;
  std::atomic<bool> background_inside_ = false;
  bool usable_ = false;
};

constinit Handshake handshake;
constinit GateLock gate_lock;
/// Over a change of `gate_mode` and `entrance.attended`, which the program and a visitor both make.
constinit std::mutex changing_mode;

[[gnu::flatten]] void enter_uncounted(const char* outer_call, const void* /*caller*/) {
  enter_gate(outer_call);
}

/// Returns the mode afterwards.
GateMode change_mode(GateMode from, GateMode to) {
  const std::lock_guard lock(changing_mode);
  if (gate_mode == from) {
    std::atomic_ref(gate_mode).store(to);
    std::atomic_ref(entrance.attended)
        .store(to != GateMode::open || entrance.enter != enter_uncounted);
  }
  return gate_mode;
}

bool no_thread_is_inside() noexcept {
  try {
    const std::optional<std::vector<ThreadInCall>> threads = threads_in_calls();
    // The barrier is for the last stores of a thread that has just left.
    return threads && std::ranges::all_of(*threads, std::logical_not(), &ThreadInCall::call) &&
           membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
  } catch (const std::exception&) {
    return false;
  }
}

/// With the visitor's flag raised. After the barrier, a thread that enters will wait, and one that
/// entered before shows it: by the handshake, or by its `current_call` if the gate was open. Since
/// only one calls at a time, one that waits is proof enough, and needs no help from the system.
bool await_empty_gate(Nanoseconds deadline) {
  const bool was_open = change_mode(GateMode::open, GateMode::visited) == GateMode::visited;
  const bool is_fenced = membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
  for (unsigned pause = 50;; pause = std::min(2 * pause, 1000U)) {
    const bool is_empty =
        handshake.application_waits() ||
        (is_fenced && (was_open ? no_thread_is_inside() : !handshake.application_inside()));
    if (std::atomic_ref(gate_mode).load() == GateMode::locked) {
      return false;
    }
    if (is_empty || monotonic_time() >= deadline) {
      return is_empty;
    }
    // A thread that sleeps in a wait then comes to the gate.
    ring_doorbell(&own_doorbell());
    usleep(pause);
  }
}

void end_visit_by_handshake() {
  change_mode(GateMode::visited, GateMode::open);
  handshake.leave_from_background();
}

/// As `monotonic_time`, in a few nanoseconds, and behind by a few milliseconds.
Nanoseconds coarse_time() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return time.tv_sec * one_second + time.tv_nsec;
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
    note_gate_entered();
  }
}

void leave_gate(const char* outer_call) {
  if (outer_call == nullptr) {
    share_news();
    note_leaving_gate();
    gate_mode == GateMode::locked ? gate_lock.unlock() : handshake.leave();
  }
}

Outside::Outside(Pause why) noexcept : call_(current_call), outer_pause_(call_notes.paused) {
  if (call_ == nullptr) {
    return;
  }
  call_notes.paused = {call_, why, why == Pause::wait ? 0 : call_notes.since(call_, coarse_time())};
  if (gate_mode != GateMode::open) {
    leave_gate();
  }
  note_exit(nullptr);
}

Outside::~Outside() {
  if (call_ == nullptr) {
    return;
  }
  note_entry(call_);
  if (gate_mode != GateMode::open) {
    enter_gate();
  }
  call_notes.paused = outer_pause_;
}

void tighten_gate(GateMode mode) {
  if (mode == GateMode::biased && !handshake.usable()) {
    mode = GateMode::locked;
  }
  if (mode > gate_mode) {
    // No other thread uses the new way in yet, so this does not wait.
    mode == GateMode::locked ? gate_lock.lock() : handshake.enter();
    const std::lock_guard lock(changing_mode);
    gate_mode = mode;
    entrance.attended = true;
  }
}

bool gate_contended() {
  return gate_mode == GateMode::locked ? gate_lock.contended() : handshake.contended();
}

void pass_gate() {
  if (gate_mode == GateMode::locked) {
    const Outside outside(Pause::wait);
    gate_lock.offer();
  } else if (handshake.visitor_waits) {
    const Outside outside(Pause::wait);
  }
}

bool try_enter_gate_from_background() {
  const bool entered =
      gate_mode == GateMode::locked ? gate_lock.try_lock() : handshake.try_enter_from_background();
  if (entered) {
    note_gate_entered();
  }
  return entered;
}

void leave_gate_from_background() {
  share_news();
  note_leaving_gate();
  gate_mode == GateMode::locked ? gate_lock.unlock() : handshake.leave_from_background();
}

/// ThreadSanitizer cannot see the order that a visit to an open gate gets from the kernel.
void prepare_for_visits() {
  if (__tsan_acquire != nullptr) {
    tighten_gate(GateMode::biased);
  }
}

Visit::Visit(Nanoseconds patience) {
  const Nanoseconds deadline = monotonic_time() + patience;
  if (std::atomic_ref(gate_mode).load() == GateMode::locked) {
    way_ = gate_lock.try_lock_until(deadline) ? Way::lock : Way::none;
    note_gate_entered();
    return;
  }
  handshake.visitor_waits = true;
  Backoff backoff;
  bool has_flag = false;
  while (!(has_flag = handshake.raise_flag()) && monotonic_time() < deadline) {
    backoff.wait();
  }
  if (has_flag && await_empty_gate(deadline)) {
    way_ = Way::handshake;
    note_gate_entered();
  } else if (has_flag) {
    end_visit_by_handshake();
  }
  handshake.visitor_waits = false;
}

Visit::~Visit() {
  note_leaving_gate();
  if (way_ == Way::lock) {
    gate_lock.unlock();
  } else if (way_ == Way::handshake) {
    end_visit_by_handshake();
  }
}

}  // namespace weft
