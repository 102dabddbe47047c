// Telling the launcher about waits that have gone on for long, so that it can find a deadlock.
#pragma once

#include <weft/services/progress.h>

#include <span>

#include "observe/board.hpp"
#include "system/waiting.hpp"

namespace weft {

/// What a wait is for, where a higher layer can say more than the wait's own words.
struct WaitSubject {};

/// The latest collective call of this thread, and the context of its communicator.
struct CollectiveCall {
  const char* call;
  std::uint64_t context;
};
[[gnu::tls_model("initial-exec")]] inline constinit thread_local CollectiveCall latest_collective{};

/// Which of this process's threads may end a wait.
enum class Enders { callers_of_mpi, any_thread };

/// Fetches, puts, gets and atomics that a btl has taken and not yet completed. They send no frame,
/// and may take any time.
inline constinit std::int64_t transfers_under_way = 0;

/// A btl has asked to be asked again, so whatever standstill there was is over.
void note_retry();

/// One thread's wait. It costs nothing until it has been idle for `runtime_report_after`.
class LongWait {
 public:
  LongWait(const weft_wait& plain, const WaitSubject* of, Enders by)
      : wait(plain), subject(of), enders(by) {}
  LongWait(const LongWait&) = delete;
  ~LongWait() { note_activity(); }

  /// Comes after each fruitless look for work, with the gate held since before it. Returns the
  /// time until it wants to hear again.
  Nanoseconds note_idle(Nanoseconds idle, Nanoseconds now) noexcept;
  void note_activity() {
    if (call != nullptr) [[unlikely]] {
      withdraw();
    }
  }

  const weft_wait& wait;
  const WaitSubject* subject;
  Enders enders;
  /// These two are set while the wait is on the board.
  const char* call = nullptr;
  CollectiveCall collective;
  /// The heartbeat after which this thread last looked for work.
  std::uint64_t looked_after = 0;

 private:
  void report(Nanoseconds now);
  void withdraw();

  Nanoseconds last_report_ = 0;
};

/// Fills in all that concerns messages and MPI's objects.
using StandstillWriter = void (*)(std::span<const LongWait* const> waits, Standstill& standstill);

/// Whether mpirun has seen that rank of our job finalize and exit. Other launchers do not say.
bool rank_has_ended(int rank);

/// Finds this rank's notice on the board.
void start_standstill_reports(StandstillWriter writer);

}  // namespace weft
