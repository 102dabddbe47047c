// The exchange of `parting` frames, on one channel and on all.
#include "p2p/transport/parting.hpp"

#include <algorithm>

#include "mca/report.hpp"
#include "p2p/transport/channel.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/peers/news.hpp"

namespace weft {
namespace {

/// A peer that has not answered by then may have left its last session and gone.
constexpr Nanoseconds time_to_answer = 100 * millisecond;

/// A lost peer may be alive and waiting for us, and may have lost messages that it will never get.
void end_job_after_loss() {
  if (failed_peers->any() && !fault_tolerant()) {
    fatal(WEFT_ERR_PROC_ABORTED,
          fmt::format("cannot finalize, having {}", *failed_peers->all().front()->failure()));
  }
}

void await_answers(std::vector<Channel*> awaited) {
  wait_until("the ranks that it has exchanged messages with", [&] {
    end_job_after_loss();
    while (!awaited.empty() && !awaited.back()->parting.keeps_us()) {
      awaited.pop_back();
    }
    // No rank leaves MPI_Finalize before this one has come to its barrier.
    if (!awaited.empty() && channels->phase != MessagePhase::finalizing) {
      watch_for_end(awaited.back()->peer(), time_to_answer);
    }
    return awaited.empty();
  });
}

bool needs_parting(const Channel* channel) {
  const Parting& parting = channel->parting;
  return parting.keeps_us() || (!parting.settled() && !parting.under_way());
}

}  // namespace

Parting::Whereabouts Parting::whereabouts() const {
  if (channel_.peer().has_ended() || channel_.failure() != nullptr) {
    return Whereabouts::ended;
  }
  const bool has_parted = peer_is_silent() && channel_.traffic().received_frames != 0;
  return has_parted && channels->phase != MessagePhase::finalizing ? Whereabouts::parted
                                                                   : Whereabouts::in_mpi;
}

bool Parting::keeps_us() const {
  const bool has_output = channel_.congested() || (channel_.endpoint() != nullptr &&
                                                   held_output->holds(channel_.endpoint()));
  switch (whereabouts()) {
    case Whereabouts::ended:
      return false;
    case Whereabouts::parted:
      // It answers only if it starts again. Across a network the answer is still needed, as our end
      // could take frames with it; on a node a frame that was taken has arrived.
      return has_output || (under_way() && channel_.btl().reach != WEFT_BTL_NODE);
    default:
      return has_output || under_way();
  }
}

bool Parting::peer_is_silent() const {
  return received_ == channel_.traffic().received_frames;
}

bool Parting::settled() const {
  return peer_has_left_ || channel_.failure() != nullptr ||
         (!under_way() && peer_is_silent() && sent_ == channel_.traffic().sent_frames);
}

void Parting::begin() {
  if (!settled() && !under_way() && channel_.failure() == nullptr) {
    awaiting_answer_ = true;
    send();
  }
}

void Parting::on_frame() {
  received_ = channel_.traffic().received_frames;
  sleepers_have_news = true;
  if (!std::exchange(awaiting_answer_, false)) {
    send();
  }
}

bool Parting::excuse_peer() {
  // A peer that has answered need not stay until its answer arrives.
  peer_has_left_ = channels->phase != MessagePhase::finalizing && (settled() || awaiting_answer_);
  sleepers_have_news = true;
  return peer_has_left_;
}

void Parting::send() {
  if (!std::exchange(queued_, true)) {
    channel_.submit(*this);
  }
}

bool Parting::push(Channel& channel) {
  return peer_has_left_ || channel.send_now(FrameKind::parting, {}, {});
}

void Parting::pushed(Channel& channel) {
  queued_ = false;
  sent_ = channel.traffic().sent_frames;
  sleepers_have_news = true;
}

Request* Parting::dropped() {
  queued_ = false;
  return nullptr;
}

void begin_parting(const std::function<bool(weft_process_name)>& chosen) {
  for (Channel* channel : channels->in_job()) {
    if (chosen(channel->peer().name())) {
      channel->parting.begin();
    }
  }
}

void flush_channels() {
  // An exchange that is under way began before the frames that this one is about.
  await_answers(channels->in_job());
  begin_parting([](weft_process_name) { return true; });
  await_answers(channels->in_job());
}

void settle_channels() {
  end_job_after_loss();
  while (std::ranges::any_of(channels->in_job(), needs_parting)) {
    flush_channels();
  }
}

}  // namespace weft
