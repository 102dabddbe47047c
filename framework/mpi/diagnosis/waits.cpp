// Saying what a rank waits for, and which messages it holds that nothing has matched.
#include <algorithm>
#include <iterator>

#include "mpi/base/text.hpp"
#include "mpi/diagnosis/words.hpp"
#include "p2p/matching/matching.hpp"
#include "p2p/transport/channel.hpp"
#include "p2p/transport/output.hpp"
#include "runtime/launcher/job.hpp"
#include "support/text.hpp"

namespace weft {
namespace {

int rank_in_job(const Peer& peer) {
  return in_own_job(peer.name()) ? static_cast<int>(peer.name().rank) : Standstill::nobody;
}

/// Says so if a message would have gone at once, but for those before it.
std::string blame_credit(Peer& to, Count size) {
  return Channel::of(to).lacks_credit_for(size)
             ? fmt::format(", as earlier messages have used up p2p_eager_credit ({} bytes)",
                           message_settings.eager_credit)
             : "";
}

/// Completes "waits in MPI_Recv ...".
std::string describe_wait(const LongWait& wait, int& awaited) {
  const auto* request = static_cast<const Request*>(wait.subject);
  const std::optional<Transfer> transfer = request != nullptr ? request->transfer() : std::nullopt;
  if (const Communicator* communicator =
          transfer ? communicator_of(transfer->envelope.context) : nullptr) {
    if (transfer->destination != nullptr) {
      awaited = rank_in_job(*transfer->destination);
      return fmt::format("for {} to be received{}", describe_transfer(*transfer),
                         blame_credit(*transfer->destination, transfer->buffer.size()));
    }
    if (transfer->envelope.source != any_source) {
      awaited = rank_in_job(communicator->peer(transfer->envelope.source));
    }
    return "for " + describe_transfer(*transfer);
  }
  const auto* communicator =
      request != nullptr ? dynamic_cast<const Communicator*>(request->owner.get()) : nullptr;
  if (wait.collective.call == wait.call) {
    communicator = communicator_of(wait.collective.context);
  }
  const bool finalizing = std::string_view(wait.call).ends_with("inalize");
  if (finalizing || (communicator != nullptr && communicator->size() == job().ranks)) {
    awaited = Standstill::everybody;
  }
  if (communicator != nullptr) {
    return "for the other ranks of " + communicator->label();
  }
  // The core's own exchanges are those of collective calls.
  return transfer ? "for the other ranks" : fmt::format("for {}", wait.wait.what);
}

std::string describe_unmatched() {
  constexpr std::size_t most_shown = 4;
  Names shown;
  std::size_t count = 0;
  std::vector<Context> programs;
  std::ranges::transform(programs_communicators(), std::back_inserter(programs),
                         &Communicator::context);
  std::ranges::sort(programs);
  for (const Message* message : unexpected_messages->all()) {
    const Envelope envelope = message->envelope();
    if (std::ranges::binary_search(programs, envelope.context) && count++ < most_shown) {
      shown.push_back(fmt::format("{} bytes from {} {}", message->outcome().bytes,
                                  message->sender().describe(), describe_envelope(envelope)));
    }
  }
  if (count > most_shown) {
    shown.push_back(fmt::format("and {} more", count - most_shown));
  }
  return joined(shown, "; ");
}

}  // namespace

void write_standstill(std::span<const LongWait* const> waits, Standstill& standstill) {
  Names each;
  standstill.awaited = Standstill::nobody;
  for (const LongWait* wait : waits) {
    each.push_back(fmt::format("in {} {}", wait->call, describe_wait(*wait, standstill.awaited)));
  }
  copy_text("waits " + joined(each, ", and in another thread "), standstill.waiting.data(),
            standstill.waiting.size());
  copy_text(describe_unmatched(), standstill.unmatched.data(), standstill.unmatched.size());

  const Traffic traffic = traffic_with_known_peers();
  standstill.frames_sent = traffic.sent_frames;
  standstill.frames_received = traffic.received_frames;
  // A btl may hold its output for longer than the frames take to arrive.
  standstill.open_ended |= output_holds != 0;
  const std::vector<std::uint64_t> jobs = Peer::other_jobs();
  standstill.open_ended |= jobs.size() > standstill.other_jobs.size();
  std::copy_n(jobs.begin(), std::min(jobs.size(), standstill.other_jobs.size()),
              standstill.other_jobs.begin());
}

}  // namespace weft
