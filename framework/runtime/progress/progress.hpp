// The progress engine: the hooks that move work along, and the one loop in which every call waits.
#pragma once

#include <weft/services/progress.h>

#include "system/waiting.hpp"

namespace weft {

/// As the progress services of these names. The caller's work is under way by then, so running out
/// of memory ends the job.
void add_hook(weft_progress_hook& hook) noexcept;
void add_watch(weft_progress_hook& hook) noexcept;
void remove_hook(weft_progress_hook& hook);

/// Runs every hook once. Returns whether any did something. From within a hook it does nothing.
bool progress();

/// One turn for a call that tests and returns. Like `progress`, but it also runs errands, and when
/// nothing happened it yields the CPU if a peer may need it.
void poll();

/// How often a wait may call `progress` before it turns to `drive_progress`.
int brief_turns();

/// Hears how a wait is going.
class Onlooker {
 public:
  /// Comes after each fruitless look for work, with the gate held since before it. Returns the
  /// time until it wants to hear again.
  virtual Nanoseconds note_idle(Nanoseconds idle, Nanoseconds now) noexcept = 0;
  virtual void note_activity() noexcept = 0;

 protected:
  ~Onlooker() = default;
};

/// Drives progress until the wait is over: spins, then yields, then sleeps until woken. Other
/// threads get through the gate meanwhile. It has no failure of its own, whatever the process runs
/// short of, so what is awaited may live on the caller's stack.
void drive_progress(const weft_wait& awaited, Onlooker& onlooker);

/// Set by whoever may have ended another thread's wait without a message: threads that sleep in
/// a wait look again when this thread next leaves the gate.
inline constinit bool sleepers_have_news = false;

/// Whether the ranks on this machine outnumber the CPUs that they may use.
bool crowded();
/// Counts processes of other jobs that have come to this machine, or with a negative number left.
void count_neighbours(int change);

/// For a transport that cannot wake us: no sleep lasts over a millisecond from now on.
void keep_sleeps_short();

/// Comes before anything that starts a thread, as it is then a thousand times faster.
void prepare_progress();
/// `doorbell` is memory for `open_doorbell`.
void start_progress(int ranks_on_machine, void* doorbell);
void stop_progress();

}  // namespace weft
