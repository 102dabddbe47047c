// From a request to the process at its other end.
#include "p2p/waiting/blame.hpp"

#include "runtime/peers/peer.hpp"
#include "runtime/profile/recorder.hpp"

namespace weft {

void note_awaited(const Request& request) {
  // One with no owner stands for several, of which the first to end will say.
  if (!request.owner) {
    return;
  }
  call_account().awaited = &request;
  const std::optional<Transfer> transfer = request.transfer();
  if (transfer && transfer->destination != nullptr) {
    note_awaited(transfer->destination->as_record());
  } else if (transfer && transfer->envelope.source != any_source) {
    note_awaited(request.owner->record_of_source(transfer->envelope.source));
  }
}

void note_awaited(const ProcessRecord& process) {
  if (Dependence& dependence = *call_account().dependence; dependence.party_ranks == 0) {
    dependence.peer =
        process.other_job == 0 && process.rank >= 0 ? process.rank : Dependence::nobody;
  }
}

}  // namespace weft
