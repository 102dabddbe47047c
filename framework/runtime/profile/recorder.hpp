// Counting the program's calls into this rank's ledger. All of it runs inside the gate, and only
// while `profiling` is true.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "observe/ledger.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {

/// A message of the program's, or a put.
struct Shipment {
  /// A rank of this job, or `Dependence::nobody` for another job's.
  int to = Dependence::nobody;
  std::int64_t bytes = 0;
};

/// What a call has said about itself. It is entered in the ledger when the call returns.
struct CallAccount {
  std::int64_t bytes = 0;
  std::optional<Shipment> shipment{};
  bool in_vain = false;
  /// The last request for which it had to wait, if any.
  const void* awaited = nullptr;
  /// It lies in the ledger, so that it is known even if the call never returns.
  Dependence* dependence = nullptr;
};

/// That of this thread's innermost call. Outside a call that is counted, it is a dummy.
CallAccount& call_account();
/// The place of that call in the ledger. It may let other threads in.
std::optional<std::uint32_t> place_of_call();

void count_shipment(Shipment shipment);
/// Adds to the calls from that place what one of them has turned out to receive.
void credit_bytes(std::uint32_t place, std::int64_t bytes);

/// Any thread may call this at any time.
void note_abort();

/// Fills in what each btl has sent so far.
using TransportCensus = void (*)(std::span<Ledger::Transport> transports);

/// `ledger` holds zeros. With `traces`, each call leaves an event too.
void start_recording(Ledger& ledger, bool traces, TransportCensus census);
/// Between the last finalize and a later start. Both do nothing if there is no ledger.
void pause_recording();
void resume_recording();

}  // namespace weft
