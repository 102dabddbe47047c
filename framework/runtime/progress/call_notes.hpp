// What a thread leaves where reports can read it, about the call that it is in.
#pragma once

#include <cstdint>

namespace weft {

class Owner;

/// Why a thread has let go of the gate in the middle of a call.
enum class Pause : std::uint8_t { system, users_function, wait };

/// What a call on a window or a file may wait for.
enum class Concern : std::uint8_t { own_work, all_ranks, shared_lock, exclusive_lock };

/// A note holds while its call is this thread's `current_call`. Reading the clock would slow quick
/// calls down, so a note's time is 0 until the call first waits or pauses.
struct CallNotes {
  /// The call is collective over the communicator of that context.
  const char* collective_call;
  std::uint64_t collective_context;
  std::int64_t collective_since;
  /// The call may need every rank of the job to make it.
  const char* finalizing_call;

  /// The call is on this window or file, unless that is null, and perhaps on one rank of it.
  const Owner* object;
  const char* object_call;
  std::int64_t object_since;
  int object_rank;
  Concern concern;

  /// The innermost call that has let go of the gate, or null.
  struct Paused {
    const char* call;
    Pause why;
    /// Not for a wait, which keeps its own.
    std::int64_t since;
  } paused;

  /// When `call` first waited or paused, which is `now` if no note knows of an earlier time.
  std::int64_t since(const char* call, std::int64_t now) {
    if (object != nullptr && object_call == call) {
      return object_since = object_since != 0 ? object_since : now;
    }
    if (collective_call == call) {
      return collective_since = collective_since != 0 ? collective_since : now;
    }
    return now;
  }
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local CallNotes call_notes{};

}  // namespace weft
