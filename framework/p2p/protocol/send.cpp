// Sending a message that needs a request.
#include "p2p/protocol/send.hpp"

#include "mca/answers.hpp"

namespace weft {
namespace {

constinit Immortal<IdTable<SendRequest>> announced_sends;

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

void SendRequest::start() {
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
  weft_ticket ticket;
  std::size_t following = 0;
  if (size + sizeof announcement <= route.max_payload && channel_.take_credit(size)) {
    announcement.follows = Follows::data;
    following = size;
  } else if (size > static_cast<Count>(route.eager_limit) && offer(ticket)) {
    announcement.follows = Follows::ticket;
    following = ticket.size;
  }

  const std::span<std::byte> room = channel_.reserve(sizeof announcement + following);
  std::memcpy(room.data(), &announcement, sizeof announcement);
  if (announcement.follows == Follows::data) {
    pack(buffer_, 0, room.subspan(sizeof announcement));
  } else if (announcement.follows == Follows::ticket) {
    std::memcpy(room.data() + sizeof announcement, ticket.bytes, following);
  }
  channel_.commit(FrameKind::announcement, envelope_.header());
}

bool SendRequest::offer(weft_ticket& ticket) {
  if (channel_.btl().offer == nullptr) {
    return false;
  }
  const std::span<const weft_run> runs = runs_.of(buffer_, buffer_.size());
  offered_ = !runs.empty() &&
             call_entry<WEFT_DECLINED>(channel_.btl().offer, channel_.route().endpoint, runs.data(),
                                       runs.size(), &ticket, &offer_) == WEFT_OK;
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
  channel_.submit(*this);
}

void SendRequest::on_finish(bool cancelled) {
  if (offered_ && !cancelled) {
    channel_.traffic().sent_bytes += buffer_.size();
  }
  withdraw();
  outcome.cancelled = cancelled;
  complete();
}

bool SendRequest::push(Channel& channel) {
  const auto fragment_size = static_cast<Count>(channel.route().fragment_size);
  if (stage_ == Stage::eager) {
    // A signature is for the one frame that follows it.
    if (buffer_.size() <= fragment_size || checking()) {
      return channel.send_part(FrameKind::eager, envelope_.header(), buffer_, 0, buffer_.size());
    }
    wanted_ = buffer_.size();
    if (!channel.send_now(FrameKind::heading, envelope_.header(), bytes_of(wanted_))) {
      return false;
    }
    stage_ = Stage::in_parts;
    sent_ = 0;
  }
  const FrameKind kind = stage_ == Stage::in_parts ? FrameKind::part : FrameKind::fragment;
  while (sent_ < wanted_) {
    const Count size = std::min(wanted_ - sent_, fragment_size);
    const weft_frame_header header{{receive_, static_cast<std::uint64_t>(sent_)}};
    if (!channel.send_part(kind, header, buffer_, sent_, size)) {
      return false;
    }
    sent_ += size;
  }
  // A btl may take a frame in the same call in which it reports the connection's loss.
  return channel.failure() == nullptr;
}

std::unique_ptr<Request> continue_send(Sent so_far, Peer& to, Envelope envelope,
                                       const Buffer& buffer, SendMode mode) {
  auto request = std::make_unique<SendRequest>(to, envelope, buffer, mode);
  request->activate();
  if (so_far == Sent::not_at_all) {
    request->start();
  } else {
    Channel::of(to).complete_once_sent(*request);
  }
  return request;
}

}  // namespace weft
