// The exchange of `parting` frames, on one channel and on all.
#include "p2p/transport/parting.hpp"

#include <algorithm>

#include "p2p/transport/channel.hpp"
#include "p2p/transport/output.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {
namespace {

/// A peer that has parted answers only if it starts again. Across a network the answer is still
/// needed, as our end could take frames with it; on a node a frame that was taken has arrived.
bool needs_answer(Channel& channel) {
  return message_phase == MessagePhase::finalizing || !channel.parting.peer_is_silent() ||
         channel.traffic().received_frames == 0 || channel.btl().reach != WEFT_BTL_NODE;
}

bool keeps_us(Channel& channel) {
  const bool busy = channel.congested() || (channel.parting.under_way() && needs_answer(channel)) ||
                    (channel.endpoint() != nullptr && output_is_held(channel.endpoint()));
  return busy && !channel.peer().has_ended();
}

void await_answers(std::vector<Channel*> channels) {
  wait_until("the ranks that it has exchanged messages with", [&] {
    while (!channels.empty() && !keeps_us(*channels.back())) {
      channels.pop_back();
    }
    return channels.empty();
  });
}

bool needs_parting(Channel* channel) {
  return keeps_us(*channel) || (!channel->parting.settled() && !channel->parting.under_way());
}

}  // namespace

bool Parting::peer_is_silent() const {
  return received_ == channel_.traffic().received_frames;
}

bool Parting::settled() const {
  return peer_has_left_ ||
         (!under_way() && peer_is_silent() && sent_ == channel_.traffic().sent_frames);
}

void Parting::begin() {
  if (!settled() && !under_way()) {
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
  peer_has_left_ = message_phase != MessagePhase::finalizing && (settled() || awaiting_answer_);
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

void begin_parting(const std::function<bool(weft_process_name)>& chosen) {
  for (Channel* channel : channels_in_job()) {
    if (chosen(channel->peer().name())) {
      channel->parting.begin();
    }
  }
}

void flush_channels() {
  // An exchange that is under way began before the frames that this one is about.
  await_answers(channels_in_job());
  begin_parting([](weft_process_name) { return true; });
  await_answers(channels_in_job());
}

void settle_channels() {
  while (std::ranges::any_of(channels_in_job(), needs_parting)) {
    flush_channels();
  }
}

}  // namespace weft
