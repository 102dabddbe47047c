// Telling the monitor about waits that have gone on for long, so that it can find a deadlock.
#pragma once

#include <atomic>
#include <vector>

#include "p2p/waiting/records.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {

/// One thread's wait. Until it has been idle for `runtime_report_after`, it is only on a list, for
/// a statement that may be asked for.
class LongWait final : public Onlooker {
 public:
  LongWait(const weft_wait& condition, const Request* request, const Awaited& awaited,
           AwaitedRequests* requests = nullptr) noexcept;
  LongWait(const LongWait&) = delete;
  ~LongWait();

  Nanoseconds note_idle(Nanoseconds idle, Nanoseconds now) noexcept override;
  void note_activity() noexcept override {
    if (posted_) [[unlikely]] {
      withdraw();
    }
  }

  /// Adds a record for each thread's wait. The requests that they are for go into `listed`.
  static void record_all(Nanoseconds now, RequestSet& listed, std::vector<ThreadRecord>& threads);

 private:
  friend class WaitReporter;

  Nanoseconds report_if_long(Nanoseconds idle, Nanoseconds now) noexcept;
  void report(Nanoseconds now);
  void withdraw() noexcept;

  ThreadRecord record(Nanoseconds now, RequestSet& listed) const;
  WaitRecord with_notes(WaitRecord record) const;

  static inline constinit LongWait* newest = nullptr;

  const weft_wait& condition_;
  const Request* request_;
  const Awaited& awaited_;
  AwaitedRequests* requests_;
  LongWait* older_;
  const char* call_;
  /// Its thread's.
  CallNotes& notes_;
  int thread_;
  /// When its call first waited, or 0 before its first round of looks.
  Nanoseconds since_ = 0;
  /// Whether it is on the board. The members after it have values only then.
  bool posted_ = false;
  /// The heartbeat after which this thread last looked for work.
  std::uint64_t looked_after_;
  Nanoseconds last_report_;
};

/// `runtime_report_after`, or for ever if nobody reads reports.
Nanoseconds report_interval();
/// Whether a standstill is on the board. It needs no gate.
inline constinit std::atomic<bool> stands_still = false;
/// This thread has just polled, and has done so in vain for that long.
void report_poll(Nanoseconds duration, Nanoseconds now);

}  // namespace weft
