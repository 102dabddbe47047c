// The latest borrowed descriptors are kept, since a segment is mapped a part at a time and each
// loan waits for its owner's thread.
#include "runtime/peers/peer_segments.hpp"

#include <fcntl.h>

#include <algorithm>
#include <vector>
#include <weft/error.hpp>

#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/lending.hpp"
#include "runtime/launcher/warden.hpp"
#include "runtime/memory/segment.hpp"
#include "support/immortal.hpp"
#include "system/loan.hpp"

namespace weft {
namespace {

struct Borrowed {
  std::uint64_t segment;
  Descriptor file;
};

constexpr std::size_t most_borrowed = 32;
/// Oldest first.
constinit Immortal<std::vector<Borrowed>> borrowed;

/// The segment's descriptor, which lasts until the next call, or -1 with errno set.
int borrow_once(const Record& owner) {
  const std::uint64_t segment = owner.doorbell.segment;
  const auto kept = std::find_if(borrowed->begin(), borrowed->end(),
                                 [&](const Borrowed& each) { return each.segment == segment; });
  if (kept != borrowed->end()) {
    return kept->file.get();
  }
  Descriptor file = borrow_segment(owner.lender);
  if (!file && errno == EMFILE && !borrowed->empty()) {
    borrowed->clear();
    file = borrow_segment(owner.lender);
  }
  if (!file) {
    return -1;
  }
  if (borrowed->size() == most_borrowed) {
    borrowed->erase(borrowed->begin());
  }
  borrowed->push_back({segment, std::move(file)});
  return borrowed->back().file.get();
}

/// Such an error says nothing about the peer, which must not be told apart by it.
bool is_shortage(int error) {
  return error == EMFILE || error == ENFILE || error == ENOMEM || error == ENOBUFS;
}

}  // namespace

bool shares_memory_with(const Record& record) {
  if (record.view == job().view) {
    return true;
  }
  if (record.lender.name == 0 || Peer::self().record().lender.name == 0) {
    return false;
  }
  const bool lent = borrow_once(record) >= 0;
  if (!lent && is_shortage(errno)) {
    fail(WEFT_ERR_OTHER, "cannot ask a process on {} for its shared memory: {}", record.host_name,
         system_reason());
  }
  return lent;
}

Descriptor open_segment(const weft_shared& shared) {
  Descriptor file = open_through_proc(shared.pid, shared.descriptor, segment_label(shared.segment));
  if (file) {
    return file;
  }
  const int proc_error = errno;
  const Ref<Peer> owner = Peer::owner_of(shared.segment);
  if (!owner) {
    fail(WEFT_ERR_PROC_ABORTED,
         "cannot map the shared memory of process {}: it is not connected to this one", shared.pid);
  }
  if (fault_tolerant() && owner->failure() != nullptr) {
    throw Error(WEFT_ERR_PROC_ABORTED, *owner->failure());
  }
  if (const int lent = borrow_once(owner->record()); lent >= 0) {
    file = Descriptor(fcntl(lent, F_DUPFD_CLOEXEC, 0));
  }
  if (file) {
    return file;
  }
  const int loan_error = errno;
  if (!is_shortage(loan_error)) {
    // A process that is half way through dying gives other errors than one that has gone.
    launcher::note_lost_peer();
  }
  const bool gone = loan_error == ECONNREFUSED && owner->record().lender.name != 0;
  const bool is_dead =
      gone || (proc_error == ENOENT && owner->record().view == job().view) ||
      (fault_tolerant() && !is_shortage(loan_error) && launcher::confirm_death(owner->name()));
  fail(is_dead ? WEFT_ERR_PROC_ABORTED : WEFT_ERR_OTHER,
       "cannot map the shared memory of {}, through /proc/{}/fd/{} ({}) or over a local socket "
       "({}){}",
       owner->describe(), shared.pid, shared.descriptor, system_reason(proc_error),
       system_reason(loan_error), gone ? "; it has ended or closed Weft's descriptors" : "");
}

void return_segment(std::uint64_t segment) {
  std::erase_if(*borrowed, [&](const Borrowed& each) { return each.segment == segment; });
}

}  // namespace weft
