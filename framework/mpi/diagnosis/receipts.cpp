// The notes that sender and receiver exchange on a message, and the messages that still wait.
#include "mpi/diagnosis/receipts.hpp"

#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "mpi/agreement/bulletins.hpp"
#include "mpi/communicator/freed_names.hpp"
#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/diagnosis/words.hpp"
#include "mpi/group/identifier.hpp"
#include "p2p/protocol/active_messages.hpp"
#include "p2p/protocol/send.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/peers/failure_watches.hpp"
#include "runtime/progress/background.hpp"

namespace weft {
namespace {

enum class NoteKind : std::int32_t { received, refused, let_go, cancelled };

/// Names a message.
struct Slip {
  weft_process_name sender;
  std::uint64_t number;

  bool operator<(const Slip& other) const {
    return std::tie(number, sender.job, sender.rank) <
           std::tie(other.number, other.sender.job, other.sender.rank);
  }
};

/// A message that has come, and that no receive has taken. A probe may have.
struct Waiting {
  Ref<Peer> sender;
  Envelope envelope;
  Count bytes;
  /// The message's own, while the sender is asking. A cancellation comes only after it has stopped.
  Signature* asked;
  bool refused = false;
};

/// The last message to a rank that no answer will vouch for.
struct Unvouched {
  std::uint64_t frames_heard;
  Envelope envelope;
  Count bytes;
};

struct Receipts {
  const Context context = context_for(derive_id(0, "receipts"), ContextUse::checks);
  std::uint64_t last_number = 0;
  std::unordered_map<std::uint64_t, Asker*> askers;
  std::map<Slip, Waiting> waiting;
  /// The ranks of this job, whose peers last for ever.
  std::unordered_map<Peer*, Unvouched> unvouched;
  /// During the last finalize, the contexts of the communicators that it ends.
  std::optional<std::unordered_set<Context>> closing;
};

Immortal<Receipts> receipts;

/// The program may leave MPI at once, so a note that finds no room is left to the background
/// thread.
void send_note(Peer& to, NoteKind kind, const Slip& slip) {
  static constinit weft_completion end_hold{
      [](weft_completion*, weft_status) { release_background(); }};
  Channel& channel = Channel::of(to);
  auto sent = std::make_unique<Request>();
  sent->activate();
  const Envelope envelope{.context = receipts->context, .tag = static_cast<std::int32_t>(kind)};
  channel.post(FrameKind::active, envelope.header(), bytes_of(slip), sent.get());
  if (!sent->active()) {
    return;
  }
  const bool needs_help = channel.congested() && kind == NoteKind::received;
  sent.release()->detach(needs_help ? &end_hold : &unheeded);
  if (needs_help) {
    hold_background();
  }
}

std::string describe_message(Envelope envelope, Count bytes) {
  const auto freed = freed_communicators->find(envelope.context);
  return freed != freed_communicators->end() && !freed->second.empty()
             ? fmt::format("{} bytes with tag {} on the freed communicator '{}'", bytes,
                           envelope.tag, freed->second)
             : fmt::format("{} bytes {}", bytes, describe_envelope(envelope));
}

void refuse_if_closing(const Slip& slip, Waiting& message) {
  const Context context = message.envelope.context;
  if (!receipts->closing || is_excused(message.envelope) ||
      !(receipts->closing->contains(context) || freed_communicators->contains(context))) {
    return;
  }
  if (message.asked == nullptr) {
    report_unreceived(*message.sender, Peer::self(),
                      describe_message(message.envelope, message.bytes));
  }
  if (!std::exchange(message.refused, true)) {
    send_note(*message.sender, NoteKind::refused, slip);
  }
}

void note_early(const Message& message) {
  Signature& signature = *message.signature;
  if (signature.number != 0 && bulletin_on(message.envelope().context) == nullptr) {
    const Slip slip{message.sender().name(), signature.number};
    refuse_if_closing(slip, receipts->waiting[slip] = {
                                &message.sender(), message.envelope(), message.outcome().bytes,
                                signature.wants_answer ? &signature : nullptr});
  }
}

/// A note may have crossed with one that makes it needless.
void hear_note(NoteKind kind, const Slip& slip) {
  if (kind == NoteKind::received || kind == NoteKind::refused) {
    if (const auto asker = receipts->askers.extract(slip.number)) {
      asker.mapped()->on_answer(kind == NoteKind::received);
    }
    return;
  }
  const auto found = receipts->waiting.find(slip);
  if (found == receipts->waiting.end()) {
    return;
  }
  // Its message may have been discarded.
  if (bulletin_on(found->second.envelope.context) != nullptr) {
    receipts->waiting.erase(found);
    return;
  }
  std::exchange(found->second.asked, nullptr)->wants_answer = false;
  if (kind == NoteKind::cancelled) {
    receipts->waiting.erase(found);
  } else {
    refuse_if_closing(slip, found->second);
  }
}

/// Their messages are excused, and their bulletins may be forgotten before the last finalize.
constinit weft_failure_watch forget_interrupted{[](weft_failure_watch*) {
  std::erase_if(receipts->waiting, [](const auto& entry) {
    return bulletin_on(entry.second.envelope.context) != nullptr;
  });
}};

constinit weft_listener note_listener{
    [](weft_listener*, int /*source*/, int tag, const void* payload, std::size_t /*size*/) {
      return guarded(
          [&] { hear_note(static_cast<NoteKind>(tag), *static_cast<const Slip*>(payload)); });
    }};

}  // namespace

std::uint64_t announce_checked(Peer& to, Envelope envelope, const Buffer& buffer, Asker* asker) {
  Signature signature = signature_of(buffer);
  signature.number = ++receipts->last_number;
  signature.wants_answer = asker != nullptr;
  send_signature(to, signature);
  if (asker != nullptr) {
    receipts->askers.emplace(signature.number, asker);
  } else if (in_own_job(to.name())) {
    receipts->unvouched[&to] = {Channel::of(to).traffic().received_frames, envelope, buffer.size()};
  }
  return signature.number;
}

void stop_asking(Peer& to, std::uint64_t number, Reason reason) {
  receipts->askers.erase(number);
  if (reason != Reason::ended) {
    send_note(to, reason == Reason::let_go ? NoteKind::let_go : NoteKind::cancelled,
              {job().self, number});
  }
}

void note_received(const Message& message) {
  const Slip slip{message.sender().name(), message.signature->number};
  receipts->waiting.erase(slip);
  if (message.signature->wants_answer) {
    send_note(message.sender(), NoteKind::received, slip);
  }
}

bool is_excused(Envelope envelope) {
  return failed_peers->any() || bulletin_on(envelope.context) != nullptr;
}

void report_unreceived(const Peer& sender, const Peer& receiver, const std::string& message) {
  report_mistake(
      MPI_ERR_OTHER,
      fmt::format("a message is never received: {} sent {}, and {} has finalized without "
                  "receiving it",
                  sender.describe(), message, receiver.describe()));
}

LastCall::LastCall(Of user) {
  std::unordered_set<Context> contexts;
  std::vector<MPI_Comm> handles = communicator_handles.live();
  handles.insert(handles.end(), {MPI_COMM_WORLD, MPI_COMM_SELF});
  for (MPI_Comm handle : handles) {
    const Communicator& communicator = Communicator::from(handle);
    if (user == Of::world || communicator.origin() != nullptr) {
      contexts.insert(communicator.context());
    }
  }
  receipts->closing = std::move(contexts);
  or_fatal([] {
    for (auto& [slip, message] : receipts->waiting) {
      refuse_if_closing(slip, message);
    }
  });
}

LastCall::~LastCall() {
  receipts->closing.reset();
}

/// A rank that has seen a frame sends at least one more, to part. Only on a node is that sure to
/// have arrived when the rank has ended, and it may have yet to be read.
void check_unseen_messages() {
  for (const auto& [peer, last] : std::exchange(receipts->unvouched, {})) {
    if (channels->phase == MessagePhase::stopped || !peer->has_ended() ||
        is_excused(last.envelope)) {
      continue;
    }
    Channel& channel = Channel::of(*peer);
    if (channel.btl().reach != WEFT_BTL_NODE) {
      continue;
    }
    constexpr int turns_to_read_all = 1000;
    for (int turn = 0;
         turn < turns_to_read_all && channel.traffic().received_frames == last.frames_heard;
         ++turn) {
      progress();
    }
    if (channel.traffic().received_frames == last.frames_heard) {
      report_unreceived(Peer::self(), *peer, describe_message(last.envelope, last.bytes));
    }
  }
}

void start_receipts() {
  active_messages->listen(receipts->context, &note_listener);
  on_early_message = note_early;
  add_failure_watch(&forget_interrupted);
}

}  // namespace weft
