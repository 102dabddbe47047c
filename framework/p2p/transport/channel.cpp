// The slow paths of a channel: connecting, packing, and the backlog.
#include "p2p/transport/channel.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "p2p/transport/output.hpp"
#include "runtime/launcher/job.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

class StoredFrame final : public Outgoing {
 public:
  StoredFrame(FrameKind kind, weft_frame_header header, Bytes payload, Request* request)
      : kind_(kind), header_(header), payload_(payload.begin(), payload.end()), request_(request) {}

  bool push(Channel& channel) override { return channel.send_now(kind_, header_, payload_); }
  void pushed(Channel& channel) override {
    const std::unique_ptr<StoredFrame> last_use(this);
    if (request_ != nullptr) {
      complete_once_sent(channel.endpoint(), *request_);
    }
  }
  void dropped() override { delete this; }

 private:
  FrameKind kind_;
  weft_frame_header header_;
  std::vector<std::byte> payload_;
  Request* request_;
};

/// Holds a payload while it is put together, where the btl offers no room of its own.
constinit Immortal<std::vector<std::byte>> staging;

std::span<std::byte> stage(std::size_t size) {
  staging->resize(std::max(staging->size(), size));
  return {staging->data(), size};
}

constinit std::span<std::byte> reservation;

Immortal<std::unordered_set<Channel*>> live_channels;

/// The traffic of channels that have closed.
Immortal<std::map<std::string, Traffic, std::less<>>> past_traffic_by_btl;

}  // namespace

Channel::Channel(Peer& peer)
    : weft_progress_hook{.poll =
                             [](weft_progress_hook* self) {
                               return or_fatal(
                                   [&] { return static_cast<Channel*>(self)->push_backlog(); });
                             },
                         .descriptor = -1},
      credit_(message_settings.eager_credit),
      credit_return_(std::min(message_settings.eager_credit / 4, largest_credit_return)),
      peer_(peer) {
  live_channels->insert(this);
}

Channel::~Channel() {
  live_channels->erase(this);
  (*past_traffic_by_btl)[std::string(carrier())].add(traffic_);
  if (congested()) {
    remove_hook(*this);
  }
  while (congested()) {
    std::exchange(first_, first_->next_)->dropped();
  }
  if (route_.transport != nullptr) {
    route_.transport->btl.disconnect(route_.endpoint);
  }
  if (side_route_.transport != nullptr) {
    side_route_.transport->btl.disconnect(side_route_.endpoint);
  }
}

const Route& Channel::atomics_route(std::string_view btl) {
  if (route().transport->name == btl) {
    return route_;
  }
  if (side_route_.transport == nullptr) {
    side_route_ = connect_by(btl, peer_);
  }
  return side_route_;
}

std::vector<Channel*> channels_in_job() {
  std::vector<Channel*> found;
  std::ranges::copy_if(*live_channels, std::back_inserter(found),
                       [](const Channel* channel) { return in_own_job(channel->peer().name()); });
  return found;
}

void close_channels() {
  while (!live_channels->empty()) {
    const Ref<Peer> peer(&(*live_channels->begin())->peer());
    peer->connection.reset();
  }
}

Traffic traffic_over(std::string_view btl) {
  Traffic sum = (*past_traffic_by_btl)[std::string(btl)];
  for (Channel* channel : *live_channels) {
    sum.add(channel->carrier() == btl ? channel->traffic() : Traffic());
  }
  return sum;
}

Channel& Channel::create(Peer& peer) {
  peer.connection = std::make_unique<Channel>(peer);
  return of(peer);
}

void Channel::connect() {
  route_ = connect_to(peer_);
  send_ = route_.transport->btl.send;
  carrier_ = route_.transport;
  allow_eager();
}

void Channel::fail_too_long(std::size_t size) const {
  fail(WEFT_ERR_INTERN, "a frame of {} bytes can never be sent: btl {} carries at most {} to {}",
       size, route_.transport->name, route_.max_payload, peer_.describe());
}

bool Channel::take_credit(Count size) {
  if (size > static_cast<Count>(route().eager_limit) || credit_ < cost_of(size)) {
    return false;
  }
  credit_ -= cost_of(size);
  return true;
}

void Channel::add_credit(Count amount) {
  // The peer may be paying for messages of an earlier connection.
  credit_ = std::min(credit_ + amount, message_settings.eager_credit);
}

void Channel::return_credit() {
  if (!parting.peer_is_silent() && !parting.under_way()) {
    post(FrameKind::credit, {{static_cast<std::uint64_t>(std::exchange(owed_, 0)), 0}});
  }
}

bool Channel::pack_and_send(FrameKind kind, weft_frame_header header, const Buffer& buffer,
                            Count offset, Count size) {
  const weft_btl& table = btl();
  if (table.reserve == nullptr) {
    const std::span<std::byte> room = stage(size);
    pack(buffer, offset, room);
    return send_now(kind, header, room);
  }
  auto* room = static_cast<std::byte*>(table.reserve(route_.endpoint, size));
  if (room == nullptr) {
    return false;
  }
  pack(buffer, offset, std::span(room, size));
  check(table.commit(route_.endpoint, static_cast<std::uint32_t>(kind), header, size));
  count_sent(size);
  return true;
}

void Channel::submit(Outgoing& outgoing) {
  route();
  if (!congested() && outgoing.push(*this)) {
    outgoing.pushed(*this);
  } else {
    enqueue(outgoing);
  }
}

void Channel::post(FrameKind kind, weft_frame_header header, Bytes payload, Request* request) {
  require_fit(payload.size());
  if (congested() || !send_now(kind, header, payload)) {
    enqueue(*new StoredFrame(kind, header, payload, request));
  } else if (request != nullptr) {
    complete_once_sent(endpoint(), *request);
  }
}

std::span<std::byte> Channel::reserve(std::size_t size) {
  require_fit(size);
  const weft_btl& table = btl();
  void* room =
      table.reserve != nullptr && !congested() ? table.reserve(route_.endpoint, size) : nullptr;
  reservation = room != nullptr ? std::span(static_cast<std::byte*>(room), size) : stage(size);
  return reservation;
}

void Channel::commit(FrameKind kind, weft_frame_header header) {
  if (reservation.data() == staging->data()) {
    post(kind, header, reservation);
  } else {
    check(btl().commit(route_.endpoint, static_cast<std::uint32_t>(kind), header,
                       reservation.size()));
    count_sent(reservation.size());
  }
}

void Channel::enqueue(Outgoing& outgoing) {
  outgoing.next_ = nullptr;
  if (congested()) {
    last_->next_ = &outgoing;
  } else {
    first_ = &outgoing;
    eager_limit_now_ = -1;
    add_hook(*this);
  }
  last_ = &outgoing;
}

int Channel::push_backlog() {
  // What `pushed` completes may be the last user of the peer, and so of this channel.
  const Ref<Peer> peer(&peer_);
  int events = 0;
  while (peer->connection.get() == this && congested() && first_->push(*this)) {
    Outgoing* done = std::exchange(first_, first_->next_);
    if (!congested()) {
      allow_eager();
      remove_hook(*this);
    }
    done->pushed(*this);
    events = 1;
  }
  return events;
}

}  // namespace weft
