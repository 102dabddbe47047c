// What threads poll for. A poll that finds nothing only looks at one number, which says whether it
// is among the few in each tick that are noted. The thread that answers questions does the ticking.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "observe/statement.hpp"
#include "p2p/message/request.hpp"
#include "p2p/waiting/records.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {

inline constexpr Nanoseconds poll_tick = 200 * millisecond;

struct PollWatch {
  /// How many more polls are to be noted in this tick.
  std::atomic<int> samples = 0;
  /// Whether there are ticks. They start with a poll, and stop when all polling has.
  std::atomic<bool> ticking = false;
  /// Unless another poll is noted before this time, all polling has stopped.
  std::atomic<Nanoseconds> ends_at = 0;

  /// A long list of requests counts as that many polls.
  void count_samples(std::size_t taken) {
    samples -= static_cast<int>(std::min<std::size_t>(taken, 256));
  }
  bool wants_sample() const { return samples.load(std::memory_order_relaxed) > 0; }
  bool remembers_polls() const { return ticking.load(std::memory_order_relaxed); }
  void take_samples() { samples = 256; }
};
inline constinit PollWatch poll_watch;

/// What a poll is for, if not for requests: a pattern of messages, or an object.
struct PollSubject {
  std::uint64_t first = 0;
  std::uint64_t second = 0;

  /// No context is as high as this.
  static PollSubject of(const void* object) {
    return {UINT64_MAX, reinterpret_cast<std::uintptr_t>(object)};
  }
  /// Only for comparing, as it may be gone.
  const void* object() const {
    return first == UINT64_MAX ? reinterpret_cast<const void*>(second) : nullptr;
  }
  bool operator==(const PollSubject&) const = default;
};

using PollRecords = std::function<std::vector<WaitRecord>()>;

/// These are for a call that has found nothing, if `wants_sample`. They drop what they cannot keep.
void note_poll(const AwaitedRequests& requests) noexcept;
void note_poll(PollSubject subject, const PollRecords& awaited) noexcept;
/// For one that has found its subject, if `remembers_polls`. A request needs no such word.
void note_poll_ended(PollSubject subject) noexcept;

/// Adds a record for each thread and each call with which it polls, unless it has since settled
/// into one of the waits in `threads`. The requests come from `held`, and go into `listed`.
void record_polls(std::span<const Request* const> held, Nanoseconds now, RequestSet& listed,
                  std::vector<ThreadRecord>& threads);

}  // namespace weft
