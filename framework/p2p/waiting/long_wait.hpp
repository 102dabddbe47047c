// Telling the launcher about waits that have gone on for long, so that it can find a deadlock.
#pragma once

#include "p2p/waiting/wait.hpp"

namespace weft {

/// One thread's wait. It costs nothing until it has been idle for `runtime_report_after`.
class LongWait final : public Onlooker {
 public:
  LongWait(const weft_wait& condition, const Request* request, const Awaited& awaited)
      : condition_(condition), request_(request), awaited_(awaited) {}
  LongWait(const LongWait&) = delete;
  ~LongWait() { note_activity(); }

  Nanoseconds note_idle(Nanoseconds idle, Nanoseconds now) noexcept override;
  void note_activity() noexcept override {
    if (call_ != nullptr) [[unlikely]] {
      withdraw();
    }
  }

  /// For a wait that is on the board. Any thread may ask.
  WaitRecord record() const;

 private:
  friend class WaitReporter;

  Nanoseconds report_if_long(Nanoseconds idle, Nanoseconds now) noexcept;
  void report(Nanoseconds now);
  void withdraw() noexcept;

  const weft_wait& condition_;
  const Request* request_;
  const Awaited& awaited_;
  /// Null unless the wait is on the board. The members after it have values only then.
  const char* call_ = nullptr;
  CallNotes notes_;
  /// The heartbeat after which this thread last looked for work.
  std::uint64_t looked_after_;
  Nanoseconds last_report_;
};

}  // namespace weft
