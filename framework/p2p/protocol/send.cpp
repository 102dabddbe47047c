// Sending a message that needs a request.
#include "p2p/protocol/send.hpp"

#include "mca/answers.hpp"

namespace weft {
namespace {

constinit Immortal<IdTable<SendRequest>> announced_sends;

/// A network would cut a frame that is longer than a fragment, and copy it together again.
std::size_t longest_frame(const Route& route) {
  return route.transport->btl.reach == WEFT_BTL_NODE ? route.max_payload : route.fragment_size;
}

/// Where to cut an eager message. Parts let an idle receiver start early, but each costs both sides
/// a wait for the other's cache. With receives posted this is probably an exchange, in which nobody
/// is idle. The parts are about equal, in whole cache lines.
Count part_size_for(Count size, const Route& route) {
  constexpr Count line = 64;
  const auto longest = static_cast<Count>(
      std::min(route.fragment_size * (posted_receives->empty() ? 1 : 2), longest_frame(route)));
  // A signature is for the one frame that follows it.
  if (size <= longest || checking()) {
    return size;
  }
  const Count parts = (size - 1) / longest + 1;
  return std::min(longest, ((size - 1) / parts / line + 1) * line);
}

}  // namespace

SendRequest* SendRequest::announced(const Channel& channel, RequestId id) {
  SendRequest* request = announced_sends->find(id);
  return request != nullptr && &request->channel_ == &channel ? request : nullptr;
}

void SendRequest::take_announced(const Channel& channel, std::vector<Request*>& taken) {
  announced_sends->for_each([&](SendRequest& request) {
    if (&request.channel_ == &channel) {
      request.withdraw();
      taken.push_back(&request);
    }
  });
}

void SendRequest::end_interrupted() {
  std::vector<SendRequest*> taken;
  announced_sends->for_each([&](SendRequest& request) {
    if (request.own_interruption() != nullptr && !std::exchange(request.taken_back_, true)) {
      request.cancel();
      if (!request.offered_) {
        request.withdraw();
        taken.push_back(&request);
      }
    }
  });
  for (SendRequest* request : taken) {
    request->end_in(*request->own_interruption());
  }
}

void SendRequest::start() {
  if (const Failure* failure = own_interruption()) [[unlikely]] {
    return end_in(*failure);
  }
  if (mode_ == SendMode::standard && channel_.try_eager(envelope_, buffer_)) {
    stage_ = Stage::eager;
    channel_.complete_once_sent(*this);
  } else if (const std::string* reason = channel_.failure()) [[unlikely]] {
    abandon(*reason);
  } else if (mode_ == SendMode::standard && channel_.take_credit(buffer_.size())) {
    stage_ = Stage::eager;
    channel_.submit(*this);
  } else {
    id_ = announced_sends->add(*this);
    stage_ = Stage::announced;
    try {
      announce();
    } catch (const std::exception&) {
      // The btl must not be left holding the buffer.
      withdraw();
      throw;
    }
  }
}

void SendRequest::announce() {
  using Follows = Announcement::Follows;
  const Route& route = channel_.route();
  const Count size = buffer_.size();
  Announcement announcement{size, id_, Follows::nothing};
  const bool fits = size + sizeof announcement <= longest_frame(route);
  if (fits && channel_.take_credit(size)) {
    announcement.follows = Follows::data;
    channel_.post_with_data(FrameKind::announcement, envelope_.header(), bytes_of(announcement),
                            buffer_);
    return;
  }

  weft_ticket ticket;
  std::size_t following = 0;
  if (size > 0 && (!fits || size > static_cast<Count>(route.eager_limit)) && offer(ticket)) {
    announcement.follows = Follows::ticket;
    following = ticket.size;
  }
  const std::span<std::byte> room = channel_.reserve(sizeof announcement + following);
  std::memcpy(room.data(), &announcement, sizeof announcement);
  std::memcpy(room.data() + sizeof announcement, ticket.bytes, following);
  channel_.commit(FrameKind::announcement, envelope_.header());
}

bool SendRequest::offer(weft_ticket& ticket) {
  if (channel_.btl().offer == nullptr) {
    return false;
  }
  const std::span<const weft_run> runs = runs_.of(buffer_, buffer_.size());
  const weft_status answer = runs.empty()
                                 ? WEFT_DECLINED
                                 : channel_.btl().offer(channel_.route().endpoint, runs.data(),
                                                        runs.size(), &ticket, &offer_);
  if (answer > WEFT_OK && channel_.is_loss(answer)) [[unlikely]] {
    return false;
  }
  offered_ = vetted<WEFT_DECLINED>(answer, channel_.btl().offer) == WEFT_OK;
  if (offered_) {
    require_sound_ticket(ticket, address_of(channel_.btl().offer));
  }
  return offered_;
}

void SendRequest::withdraw() {
  announced_sends->remove(id_);
  stage_ = Stage::answered;
  if (std::exchange(offered_, false)) {
    channel_.btl().withdraw(channel_.route().endpoint, offer_);
  }
}

void SendRequest::cancel() {
  if (stage_ == Stage::announced) {
    channel_.post(FrameKind::cancellation, envelope_.header(), bytes_of(id_));
  }
}

void SendRequest::on_clearance(RequestId receive, Count wanted) {
  withdraw();
  receive_ = receive;
  sent_ = 0;
  wanted_ = wanted;
  piece_ = static_cast<Count>(channel_.route().fragment_size);
  channel_.submit(*this);
}

void SendRequest::on_finish(bool cancelled) {
  if (offered_ && !cancelled) {
    channel_.traffic().sent_bytes += buffer_.size();
  }
  withdraw();
  if (const Failure* failure = cancelled && taken_back_ ? own_interruption() : nullptr) {
    return end_in(*failure);
  }
  outcome.cancelled = cancelled;
  complete();
}

bool SendRequest::push(Channel& channel) {
  if (stage_ == Stage::eager) {
    wanted_ = buffer_.size();
    sent_ = piece_ = part_size_for(wanted_, channel.route());
    if (piece_ == wanted_) {
      return channel.send_part(FrameKind::eager, envelope_.header(), buffer_, 0, wanted_);
    }
    if (!channel.send_part(FrameKind::first_part, envelope_.header(), buffer_, 0, piece_)) {
      return false;
    }
    stage_ = Stage::in_parts;
  }
  const bool in_parts = stage_ == Stage::in_parts;
  const FrameKind kind = in_parts ? FrameKind::later_part : FrameKind::fragment;
  const std::uint64_t subject = in_parts ? static_cast<std::uint64_t>(wanted_) : receive_;
  while (sent_ < wanted_) {
    const Count size = std::min(wanted_ - sent_, piece_);
    if (!channel.send_part(kind, {{subject, static_cast<std::uint64_t>(sent_)}}, buffer_, sent_,
                           size)) {
      return false;
    }
    sent_ += size;
  }
  // A btl may take a frame in the same call in which it reports the connection's loss.
  return channel.failure() == nullptr;
}

std::unique_ptr<Request> continue_send(Sent so_far, Peer& to, Envelope envelope,
                                       const Buffer& buffer, const Owner* owner, SendMode mode) {
  auto request = std::make_unique<SendRequest>(to, envelope, buffer, mode);
  request->owner = owner;
  request->activate();
  if (so_far == Sent::not_at_all) {
    request->start();
  } else {
    Channel::of(to).complete_once_sent(*request);
  }
  return request;
}

}  // namespace weft
