// While the application makes progress of its own, the background thread only glances at a counter
// every few milliseconds, and no message wakes it. Otherwise it is one more sleeper.
#include "runtime/progress/background.hpp"

#include <pthread.h>
#include <weft/spin.h>

#include <algorithm>
#include <csignal>
#include <optional>
#include <weft/library_start.hpp>
#include <weft/plugin.hpp>

#include "runtime/progress/gate.hpp"
#include "runtime/progress/sleep.hpp"

namespace weft {
namespace {

/// A thread that is told to rest parks when it next looks, and only then needs waking. So holds
/// that come and go quickly cost no system call.
enum Duty : std::uint32_t { resting, parked, working, ending };

constexpr Nanoseconds first_glance = millisecond;
constexpr Nanoseconds slowest_glance = 4 * millisecond;
/// Requests come in bursts, and a sleep between two of them would cost more than this.
constexpr Nanoseconds lingering = 30 * microsecond;

struct Background {
  std::atomic<std::uint32_t> duty = resting;
  /// The gate guards these two.
  int holds = 0;
  std::optional<pthread_t> thread;
};
constinit Background background;

/// Serves what has arrived, and sleeps until there is more. The gate is held on entry only.
void take_a_shift() {
  Nanoseconds last_event = 0;
  while (!gate_contended()) {
    if (progress_in_background()) {
      last_event = monotonic_time();
    } else if (monotonic_time() - last_event > lingering) {
      Sleep sleep(Driver::background);
      if (background.duty.load() != working) {
        break;
      }
      if (!progress_in_background() && sleep.arm()) {
        leave_gate_from_background();
        sleep.block();
        return;
      }
    }
    weft_relax();
  }
  leave_gate_from_background();
}

void work_in_background() {
  Nanoseconds glance = first_glance;
  std::uint32_t turns_seen = application_turns() - 1;
  for (std::uint32_t now = background.duty.load(); now != ending; now = background.duty.load()) {
    const std::uint32_t turns = application_turns();
    if (now == resting) {
      background.duty.compare_exchange_strong(now, parked);
    } else if (now == parked) {
      futex_wait(&background.duty, parked);
    } else if (turns != turns_seen || doorbell_watched.load()) {
      turns_seen = turns;
      futex_wait(&background.duty, working, glance);
      glance = std::min(2 * glance, slowest_glance);
    } else if (try_enter_gate_from_background()) {
      take_a_shift();
      glance = first_glance;
    } else {
      // The application is in a call that makes no progress, so it will not be long.
      futex_wait(&background.duty, working, first_glance / 4);
    }
  }
}

void start_background() {
  tighten_gate(GateMode::biased);
  const LibrarySignals signals;
  pthread_t thread{};
  const auto body = [](void*) -> void* {
    or_fatal(work_in_background);
    return nullptr;
  };
  const int error = pthread_create(&thread, nullptr, body, nullptr);
  if (error != 0) {
    fail(WEFT_ERR_OTHER, "cannot start the progress thread: {}; check 'ulimit -u'",
         system_reason(error));
  }
  pthread_setname_np(thread, "weft progress");
  background.thread = thread;
}

void set_duty(Duty next) {
  if (background.duty.exchange(next) == parked || next == ending) {
    futex_wake_all(&background.duty);
  }
  ring_doorbell(&own_doorbell());
}

}  // namespace

void hold_background() {
  if (!background.thread) {
    start_background();
  }
  if (background.holds++ == 0) {
    set_duty(working);
  }
}

void release_background() {
  if (--background.holds == 0 && background.thread) {
    set_duty(resting);
  }
}

void resume_background() {
  if (background.holds > 0 && !background.thread) {
    start_background();
    set_duty(working);
  }
}

void stop_background() {
  if (background.thread) {
    set_duty(ending);
    pthread_join(*background.thread, nullptr);
    background.thread.reset();
    background.duty.store(resting);
  }
}

}  // namespace weft
