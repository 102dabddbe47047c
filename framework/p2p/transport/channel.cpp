// The slow paths of a channel: connecting, packing, the backlog, and failing.
#include "p2p/transport/channel.hpp"

#include <algorithm>

#include "mca/answers.hpp"
#include "p2p/transport/dead_end.hpp"
#include "runtime/checkers/leak_excuses.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/warden.hpp"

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
      channel.complete_once_sent(*request_);
    }
  }
  Request* dropped() override { return std::unique_ptr<StoredFrame>(this)->request_; }

 private:
  FrameKind kind_;
  weft_frame_header header_;
  std::vector<std::byte> payload_;
  Request* request_;
};

/// A preface, and then the packed form of a buffer from some offset on.
class Packer final : public weft_packer {
 public:
  Packer(Bytes preface, const Buffer& data, Count first)
      : weft_packer{[](weft_packer* self, std::size_t offset, weft_run room) {
          static_cast<Packer*>(self)->fill(offset, {static_cast<std::byte*>(room.base), room.size});
        }},
        preface_(preface),
        data_(data),
        first_(first) {}

  void fill(std::size_t offset, std::span<std::byte> room) const {
    const Bytes rest = preface_.subspan(std::min(offset, preface_.size()));
    const std::size_t leading = std::min(rest.size(), room.size());
    std::copy_n(rest.begin(), leading, room.begin());
    weft::pack(data_, first_ + static_cast<Count>(offset + leading - preface_.size()),
               room.subspan(leading));
  }

 private:
  Bytes preface_;
  const Buffer& data_;
  Count first_;
};

}  // namespace

Channel::Channel(Peer& peer)
    : weft_progress_hook{.poll =
                             [](weft_progress_hook* self) {
                               return or_fatal(
                                   [&] { return static_cast<Channel*>(self)->push_backlog(); });
                             },
                         .descriptor = -1},
      credit_(message_settings.eager_credit),
      wary_(peer.failure() != nullptr || channels->phase == MessagePhase::stopped ||
            under_checker()),
      credit_return_(std::min(message_settings.eager_credit / 4, largest_credit_return)),
      peer_(peer) {
  channels->live_.insert(this);
}

Channel::~Channel() {
  channels->live_.erase(this);
  channels->past_traffic_by_btl_[std::string(carrier())].add(traffic_);
  for (Request* request : drop_backlog()) {
    // A message keeps its channel open. One that only waits for a frame to leave does not.
    if (!request->transfer()) {
      request->complete();
    }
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
  if (side_route_.transport == nullptr && failure() == nullptr) {
    try {
      side_route_ = connect_by(btl, peer_);
    } catch (const Error& error) {
      if (!excuses(error)) {
        throw;
      }
    }
    if (side_route_.began_pending) {
      connecting.await(side_route_);
    }
  }
  return side_route_;
}

void Channel::fail(std::string reason) {
  peer_.mark_failed(std::move(reason));
  troubled = true;
  eager_limit_now_ = -1;
  wary_ = true;
}

std::vector<Request*> Channel::drop_backlog() {
  std::vector<Request*> requests;
  if (congested()) {
    remove_hook(*this);
  }
  while (congested()) {
    if (Request* request = std::exchange(first_, first_->next_)->dropped()) {
      requests.push_back(request);
    }
  }
  return requests;
}

void Channel::keep_signature(const Signature& signature) {
  next_signature_ = std::make_unique<Signature>(signature);
  wary_ = true;
}

std::unique_ptr<Signature> Channel::take_signature() {
  wary_ = drops_frames() || under_checker();
  return std::move(next_signature_);
}

Channel& Channel::create(Peer& peer) {
  peer.connection = std::make_unique<Channel>(peer);
  return of(peer);
}

void Channel::connect() {
  try {
    if (const std::string* loss = failure()) {
      throw Error(WEFT_ERR_PROC_ABORTED, *loss);
    }
    route_ = connect_to(peer_);
    carrier_ = route_.transport;
  } catch (const Error& error) {
    if (!excuses(error)) {
      throw;
    }
    route_ = dead_end();
  }
  send_ = route_.transport->btl.send;
  allow_eager();
  if (route_.began_pending) {
    connecting.await(route_);
  }
}

bool Channel::excuses(const Error& error) {
  // A peer that has just died looks unreachable.
  launcher::note_lost_peer();
  if (!fault_tolerant()) {
    return false;
  }
  if (failure() != nullptr || error.error_class() == WEFT_ERR_PROC_ABORTED) {
    channels->note_failed_connection(peer_, error.what());
  } else if (peer_.has_ended() || launcher::confirm_death(peer_.name())) {
    channels->note_failed_connection(peer_, "it has ended");
  }
  return failure() != nullptr;
}

bool Channel::is_loss(weft_status answer) {
  if (answer <= WEFT_OK || !fault_tolerant()) {
    return false;
  }
  if (answer == WEFT_ERR_PROC_ABORTED) {
    channels->note_failed_connection(peer_, last_reason());
  }
  return failure() != nullptr;
}

void Channel::require_loss(weft_status answer, const void* entry) {
  if (!is_loss(answer)) {
    fail_answer(answer, entry);
  }
}

void Channel::fail_too_long(std::size_t size) const {
  weft::fail(WEFT_ERR_INTERN,
             "a frame of {} bytes can never be sent: btl {} carries at most {} to {}", size,
             route_.transport->name, route_.max_payload, peer_.describe());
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
  if (parting.may_volunteer()) {
    post(FrameKind::credit, {{static_cast<std::uint64_t>(std::exchange(owed_, 0)), 0}});
  }
}

bool Channel::send_copy(FrameKind kind, weft_frame_header header, Bytes payload) {
  std::vector<std::byte> copy(payload.begin(), payload.end());
  mark_defined({copy.data(), copy.size()});
  const LeakExcuse excuse;
  return hand_over(kind, header, copy);
}

bool Channel::pack_and_send(FrameKind kind, weft_frame_header header, const Buffer& buffer,
                            Count offset, Count size) {
  const weft_btl& table = btl();
  if (table.send_packed != nullptr) {
    Packer packer({}, buffer, offset);
    return send_packed(kind, header, packer, size);
  }
  if (table.reserve == nullptr) {
    const std::span<std::byte> room = channels->stage(size);
    pack(buffer, offset, room);
    return send_now(kind, header, room);
  }
  auto* room = static_cast<std::byte*>(table.reserve(route_.endpoint, size));
  if (room == nullptr) {
    return false;
  }
  pack(buffer, offset, std::span(room, size));
  commit_to_btl(kind, header, size);
  return true;
}

inline void Channel::commit_to_btl(FrameKind kind, weft_frame_header header, std::size_t size) {
  const weft_btl& table = route_.transport->btl;
  const weft_status answer =
      table.commit(route_.endpoint, static_cast<std::uint32_t>(kind), header, size);
  if (answer != WEFT_OK) [[unlikely]] {
    require_loss(answer, address_of(table.commit));
  }
  count_sent(size);
}

bool Channel::send_packed(FrameKind kind, weft_frame_header header, weft_packer& payload,
                          std::size_t size) {
  const weft_status answer =
      btl().send_packed(route_.endpoint, static_cast<std::uint32_t>(kind), header, &payload, size);
  if (answer != WEFT_OK) {
    if (answer != WEFT_RETRY) {
      require_loss(answer, address_of(btl().send_packed));
    }
    return false;
  }
  count_sent(size);
  return true;
}

void Channel::post_with_data(FrameKind kind, weft_frame_header header, Bytes preface,
                             const Buffer& data) {
  Packer packer(preface, data, 0);
  const std::size_t size = preface.size() + data.size();
  if (btl().send_packed == nullptr || congested() || !send_packed(kind, header, packer, size)) {
    packer.fill(0, reserve(size));
    commit(kind, header);
  }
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
  if (const std::string* loss = failure()) [[unlikely]] {
    if (request != nullptr) {
      request->abandon(*loss);
    }
    return;
  }
  require_fit(payload.size());
  if (congested() || !send_now(kind, header, payload)) {
    enqueue(*new StoredFrame(kind, header, payload, request));
    connecting.note_stored(payload.size());
  } else if (request != nullptr) {
    complete_once_sent(*request);
  }
}

void Channel::post_eager(Envelope envelope, Bytes data) {
  post(FrameKind::eager, envelope.header(), data);
  // The receiver will hand this back, so the credit may run below zero.
  credit_ -= cost_of(static_cast<Count>(data.size()));
}

std::span<std::byte> Channel::reserve(std::size_t size) {
  require_fit(size);
  const weft_btl& table = btl();
  void* room = table.reserve != nullptr && !congested() && failure() == nullptr
                   ? table.reserve(route_.endpoint, size)
                   : nullptr;
  return channels->reservation_ = room != nullptr ? std::span(static_cast<std::byte*>(room), size)
                                                  : channels->stage(size);
}

void Channel::commit(FrameKind kind, weft_frame_header header) {
  const std::span<std::byte>& reservation = channels->reservation_;
  if (reservation.data() == channels->staging_.data()) {
    post(kind, header, reservation);
  } else {
    commit_to_btl(kind, header, reservation.size());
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
  while (peer->connection.get() == this && congested() && failure() == nullptr &&
         first_->push(*this)) {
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
