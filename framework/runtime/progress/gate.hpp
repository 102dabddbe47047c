// The gate lets one thread at a time into the library. It is free in a single-threaded program,
// two plain stores while the background thread runs, and a lock under MPI_THREAD_MULTIPLE.
#pragma once

#include <atomic>
#include <cstdint>

#include "runtime/progress/call_notes.hpp"

namespace weft {

enum class GateMode : std::uint8_t {
  open,     ///< The application calls from one thread at a time, and there is no other.
  visited,  ///< The same, during a Visit.
  biased,   ///< The same, beside the background thread, which pays for all the synchronisation.
  locked    ///< Any thread may call at any time.
};

inline constinit GateMode gate_mode = GateMode::open;

/// The MPI call that this thread is in, or null. A thread inside a call holds the gate, except
/// while it waits or runs a user's callback.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local const char* current_call = nullptr;

/// While the gate is open, `current_call` is all that shows a Visit that a thread is inside. So the
/// compiler must keep its stores round all else that a call does, which takes no instruction.
inline void note_entry(const char* call) {
  current_call = call;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}
inline void note_exit(const char* outer_call) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  current_call = outer_call;
}

/// These do nothing within an `outer_call`, which holds the gate. That test is out of line, or the
/// compiler makes it in every call of a program that has no gate.
void enter_gate(const char* outer_call = nullptr);
void leave_gate(const char* outer_call = nullptr);

/// Holds the gate for one MPI call. Calls nest: a user's function may call MPI from within a
/// component that keeps the gate.
class Inside {
 public:
  explicit Inside(const char* call) : outer_(current_call) {
    note_entry(call);
    if (gate_mode != GateMode::open) [[unlikely]] {
      enter_gate(outer_);
    }
  }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() {
    if (gate_mode != GateMode::open) [[unlikely]] {
      leave_gate(outer_);
    }
    note_exit(outer_);
  }

 private:
  const char* outer_;
};

/// Whether calls are being counted. Each takes note of what it does only then.
inline constinit bool profiling = false;

/// What the program's calls do on their way in and out, when there is anything to do. So a profile
/// that is off costs them no test of its own.
struct Entrance {
  bool attended = false;
  /// The call returns to `caller`.
  void (*enter)(const char* outer_call, const void* caller);
  void (*leave)(const char* outer_call);
};
[[gnu::visibility("hidden")]] extern constinit Entrance entrance;

/// As Inside, for a call that a profile counts. It must be made in the exported function itself.
class ProgramCall {
 public:
  [[gnu::always_inline]] explicit ProgramCall(const char* call) : outer_(current_call) {
    note_entry(call);
    if (entrance.attended) [[unlikely]] {
      entrance.enter(outer_, __builtin_return_address(0));
    }
  }
  ProgramCall(const ProgramCall&) = delete;
  ProgramCall& operator=(const ProgramCall&) = delete;
  ~ProgramCall() {
    if (entrance.attended) [[unlikely]] {
      entrance.leave(outer_);
    }
    note_exit(outer_);
  }

 private:
  const char* outer_;
};

/// Lets go of the gate round a user's callback or a blocking system call. Whatever is used
/// afterwards must be held by a Ref. Not for use during progress.
class Outside {
 public:
  explicit Outside(Pause why = Pause::system) noexcept;
  Outside(const Outside&) = delete;
  Outside& operator=(const Outside&) = delete;
  ~Outside();

 private:
  const char* call_;
  CallNotes::Paused outer_pause_;
};

/// Registers with the kernel for the biased mode, which is slow once the process has threads.
void prepare_gate();

/// In the child of a fork, which has no other thread, and no part in the profile.
void open_gate_after_fork();

/// The following are for the progress engine, and are called while inside.
/// Moves to a stricter mode; the caller then holds the gate in that mode.
void tighten_gate(GateMode mode);
/// Whether another thread is waiting to get in.
bool gate_contended();
/// Lets such a thread through, and comes back in.
void pass_gate();
/// The background thread's way in. It fails rather than wait for the application.
bool try_enter_gate_from_background();
void leave_gate_from_background();

}  // namespace weft
