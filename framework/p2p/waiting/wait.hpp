// Waiting. Every call that blocks does it here, and says what for, so that a wait that grows long
// can be put on record. One that does not costs nothing more.
#pragma once

#include <weft/services/progress.h>

#include "observe/records.hpp"
#include "p2p/message/request.hpp"
#include "runtime/progress/call_notes.hpp"
#include "runtime/progress/errands.hpp"
#include "runtime/progress/gate.hpp"
#include "runtime/progress/progress.hpp"

namespace weft {

/// Which of this process's threads may end a wait.
enum class Enders : std::uint8_t { callers_of_mpi, any_thread };

/// What a wait on a condition is about. Any part may be left out.
struct Awaited {
  /// The process without which the wait cannot end.
  Peer* peer = nullptr;
  const Owner* object = nullptr;
  int tag = EnvelopeRecord::no_tag;
  Enders enders = Enders::callers_of_mpi;
  /// For a wait on several peers: gives a record of each that `object` still needs.
  std::vector<WaitRecord> (*records)(const Owner& object) = nullptr;
};

/// The requests of a call that has several.
class AwaitedRequests {
 public:
  /// Reports ask, and pass over those that are not active.
  virtual std::vector<const Request*> all() const = 0;

  /// The one that this wait is for, or null if any would end it.
  const Request* next = nullptr;
  /// When the call first waited, or 0. The first wait sets it.
  Nanoseconds since = 0;

 protected:
  ~AwaitedRequests() = default;
};

/// Each drives progress until the wait is over, as `drive_progress` does. This one is for
/// `request`, or with null for nothing that a record can name. A request holds its own failure.
void wait(const weft_wait& condition, const Request* request);
void wait(const weft_wait& condition, AwaitedRequests* requests);
/// While the condition is false, it throws WEFT_ERR_PROC_ABORTED if the peer is marked as failed,
/// or if it names no peer and the object has lost a member in a fault-tolerant job. It throws the
/// object's interruption too, and has no other failure.
void wait(const weft_wait& condition, const Awaited& awaited);

/// The first microsecond or so of a wait, in which most answers come. It lies in the caller, so
/// that little stands between an answer and the call's return. Returns whether the wait is over.
template <class Condition>
[[gnu::always_inline]] inline bool spin_briefly(Condition& over) {
  for (int left = brief_turns(); left > 0; --left) {
    if (errands.any() || (gate_mode == GateMode::locked && gate_contended())) [[unlikely]] {
      return false;
    }
    progress();
    if (over()) {
      return true;
    }
  }
  return false;
}

/// `what` completes "waits for ...". `over` must outlive the result.
template <class Condition>
weft_wait condition_of(const char* what, Condition& over) {
  return {[](void* context) -> int { return (*static_cast<Condition*>(context))() ? 1 : 0; }, &over,
          what};
}

/// `subject` is the second argument of any `wait`.
template <class Condition, class Subject = const Request*>
void wait_until(const char* what, Condition over, Subject subject = nullptr) {
  if (!over() && !spin_briefly(over)) {
    wait(condition_of(what, over), subject);
  }
}

/// Waits until the request is complete, then throws its failure, if any.
inline void finish_request(Request& request, const char* what) {
  wait_until(
      what, [&] { return !request.active(); }, &request);
  request.throw_if_failed();
}

/// This call is collective over the communicator of that context.
inline void note_collective(Context context) {
  call_notes.collective_call = current_call;
  call_notes.collective_context = context;
  call_notes.collective_since = 0;
}
/// This call may need every rank of the job to make it.
inline void note_finalizing() {
  call_notes.finalizing_call = current_call;
}

/// While it lives, this call's waits and pauses are on a window or a file, though they may be a
/// component's. `rank` is the one rank of it on which the call depends, if any.
class Concerning {
 public:
  Concerning(const Owner& object, Concern concern, int rank = ProcessRecord::nobody) {
    call_notes.object = &object;
    call_notes.object_call = current_call;
    call_notes.object_since = 0;
    call_notes.object_rank = rank;
    call_notes.concern = concern;
  }
  Concerning(const Concerning&) = delete;
  Concerning& operator=(const Concerning&) = delete;
  ~Concerning() { call_notes.object = nullptr; }
};

/// From now on, long waits are told to the launcher.
void start_wait_reports();

}  // namespace weft
