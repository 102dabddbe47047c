// Waiting: when to spin, when to yield the CPU, and when to sleep.
#include "runtime/progress/progress.hpp"

#include <sched.h>
#include <weft/spin.h>

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <weft/plugin.hpp>

#include "mca/settings.hpp"
#include "runtime/progress/background.hpp"
#include "runtime/progress/errands.hpp"
#include "runtime/progress/gate.hpp"
#include "runtime/progress/sleep.hpp"

namespace weft {
namespace {

enum class Yielding { never, as_needed, always };

/// Idle turns between looks at the clock.
constexpr int turns_per_round = 64;
/// Even a rank that seems to have a CPU to itself offers it after this long, in case it has not.
constexpr Nanoseconds undisturbed_spin = 50 * microsecond;
/// A yield that takes this long has run another thread.
constexpr Nanoseconds switching_yield = 3 * microsecond;
/// One that takes this long has given a whole time slice to a thread that is not waiting for us. A
/// sleeper would have got the CPU back at its wake-up, so for a while we sleep and do not yield.
constexpr Nanoseconds wasteful_yield = millisecond;
constexpr Nanoseconds longest_distrust = 100 * millisecond;

struct Pacing {
  Yielding yielding = Yielding::as_needed;
  Nanoseconds spin_time = 0;
  int usable_cpus = 1;
  int processes = 1;
  bool cpu_is_shared = false;
  Nanoseconds distrust_yields_until = 0;
  int idle_polls = 0;
};
constinit Pacing pacing;

bool yields_at_once() {
  return pacing.yielding != Yielding::never && (crowded() || pacing.cpu_is_shared);
}

/// Yields, and learns from how long that takes. Returns the time.
Nanoseconds yield_cpu(Nanoseconds before) {
  {
    const Outside outside(Pause::wait);
    sched_yield();
  }
  const Nanoseconds after = monotonic_time();
  pacing.cpu_is_shared = after - before > switching_yield;
  if (after - before > wasteful_yield) {
    pacing.distrust_yields_until = after + std::min(8 * (after - before), longest_distrust);
  }
  return after;
}

void let_other_threads_in() {
  if (gate_mode != GateMode::open && gate_contended()) [[unlikely]] {
    pass_gate();
  }
}

/// Returns whether the wait is over, and otherwise notes in `busy` whether anything happened. No
/// other thread gets in after the last look, which `onlooker` may therefore rely on.
bool spin(const weft_wait& awaited, Onlooker& onlooker, int turns, bool& busy) {
  for (int turn = 0; turn < turns; ++turn) {
    let_other_threads_in();
    // An errand that is due goes first: it may post the receives for the frames that come next.
    if (!errands.any() || !errands.any_for_this_thread()) [[likely]] {
      busy |= progress();
    }
    if (errands.any() && errands.any_for_this_thread()) [[unlikely]] {
      onlooker.note_activity();
      busy |= errands.run();
    }
    if (awaited.over(awaited.context) != 0) {
      return true;
    }
    weft_relax();
  }
  return false;
}

/// One turn of a call that does not wait. Returns whether anything happened.
bool take_turn() {
  const bool busy = progress();
  return (errands.any() && errands.run()) || busy;
}

bool sleep_once(const weft_wait& awaited, Nanoseconds limit, bool& busy) {
  Sleep sleep(Driver::application, errands.any() ? std::min(limit, errand_glance) : limit);
  busy = progress() || errands.any_for_this_thread();
  if (awaited.over(awaited.context) != 0) {
    return true;
  }
  if (!busy && sleep.arm()) {
    const Outside outside(Pause::wait);
    sleep.block();
  }
  return false;
}

int count_usable_cpus() {
  const char* from_launcher = std::getenv("WEFT_LAUNCHER_CPUS");
  const long count = from_launcher != nullptr ? std::strtol(from_launcher, nullptr, 10) : 0;
  // Another launcher may have bound this rank, so its own mask says nothing about the job's.
  return count > 0 ? count : sysconf(_SC_NPROCESSORS_ONLN);
}

}  // namespace

void poll() {
  if (take_turn()) {
    pacing.idle_polls = 0;
  } else if (yields_at_once() ||
             (++pacing.idle_polls > 8 * turns_per_round && pacing.yielding != Yielding::never)) {
    pacing.idle_polls = 0;
    yield_cpu(monotonic_time());
    take_turn();
  } else {
    let_other_threads_in();
  }
}

int brief_turns() {
  return yields_at_once() || pacing.spin_time == 0 ? 0 : turns_per_round;
}

void drive_progress(const weft_wait& awaited, Onlooker& onlooker) {
  Nanoseconds idle_since = 0;
  bool busy = true;
  while (!spin(awaited, onlooker, yields_at_once() || pacing.spin_time == 0 ? 1 : turns_per_round,
               busy)) {
    const Nanoseconds now = monotonic_time();
    if (std::exchange(busy, false)) {
      idle_since = now;
      onlooker.note_activity();
    }
    const Nanoseconds idle = now - idle_since;
    const Nanoseconds until_report = onlooker.note_idle(idle, now);
    const bool offer_cpu =
        yields_at_once() || (idle > undisturbed_spin && pacing.yielding != Yielding::never);
    if (idle >= pacing.spin_time || (offer_cpu && now < pacing.distrust_yields_until)) {
      pacing.cpu_is_shared = false;
      if (sleep_once(awaited, until_report, busy)) {
        return;
      }
    } else if (offer_cpu) {
      yield_cpu(now);
    }
  }
}

bool crowded() {
  return pacing.yielding == Yielding::always || pacing.processes > pacing.usable_cpus;
}

void count_neighbours(int change) {
  pacing.processes += change;
}

void prepare_progress() {
  prepare_gate();
}

void start_progress(int ranks_on_machine, void* doorbell) {
  const std::string& yield = text_setting("mpi_yield_when_idle");
  pacing = {.yielding = yield == "auto"   ? Yielding::as_needed
                        : yield == "true" ? Yielding::always
                                          : Yielding::never,
            .spin_time = integer_setting("runtime_spin_time") * microsecond,
            .usable_cpus = count_usable_cpus(),
            .processes = ranks_on_machine};
  open_doorbell(doorbell, crowded() || pacing.spin_time == 0);
}

void stop_progress() {
  stop_background();
  close_doorbell();
}

}  // namespace weft
