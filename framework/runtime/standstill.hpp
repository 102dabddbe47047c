// Telling the launcher about waits that have gone on for long, so that it can find a deadlock.
#pragma once

#include <weft/services/progress.h>

#include <span>

#include "runtime/board.hpp"
#include "runtime/system.hpp"

namespace weft {

/// What a wait is for, where a higher layer can say more than the wait's own words.
struct WaitSubject {};

/// The latest collective call of this thread, and the context of its communicator.
struct CollectiveCall {
  const char* call;
  std::uint64_t context;
};
[[gnu::tls_model("initial-exec")]] inline constinit thread_local CollectiveCall latest_collective{};

/// One thread's wait. It costs nothing until it has been idle for `runtime_report_after`.
class LongWait {
 public:
  LongWait(const weft_wait& plain, const WaitSubject* of) : wait(plain), subject(of) {}
  LongWait(const LongWait&) = delete;
  ~LongWait() { note_activity(); }

  /// Comes after each fruitless look for work. Returns the time until it wants to hear again.
  Nanoseconds note_idle(Nanoseconds idle, Nanoseconds now);
  void note_activity() {
    if (call != nullptr) [[unlikely]] {
      withdraw();
    }
  }

  const weft_wait& wait;
  const WaitSubject* subject;
  /// These two are set while the wait is on the board.
  const char* call = nullptr;
  CollectiveCall collective;

 private:
  void withdraw();

  Nanoseconds last_report_ = 0;
};

/// Fills in all that concerns messages and MPI's objects.
using StandstillWriter = void (*)(std::span<const LongWait* const> waits, Standstill& standstill);

/// Finds this rank's notice on the board.
void start_standstill_reports(StandstillWriter writer);

}  // namespace weft
