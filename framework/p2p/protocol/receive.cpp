// Receiving by rendezvous, and from the unexpected queue.
#include "p2p/protocol/receive.hpp"

#include "observe/under_way.hpp"
#include "p2p/protocol/messages.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {

void ReceiveRequest::cancel() {
  if (std::exchange(posted_, false)) {
    posted_receives->remove(*this);
    outcome.cancelled = true;
    complete();
  }
}

void ReceiveRequest::truncate() {
  set_failure(WEFT_ERR_TRUNCATE,
              fmt::format("a message of {} bytes from rank {} with tag {} does not fit the receive "
                          "buffer of {} bytes",
                          outcome.bytes, outcome.source, outcome.tag, buffer_.size()));
  outcome.bytes = buffer_.size();
}

void ReceiveRequest::accept(const Message& message) {
  or_fatal([&] {
    check_signature(message.signature.get(), message.sender(), message.envelope());
    if (message.kind() == FrameKind::eager) {
      accept_eager(message.sender(), message.envelope(), message.payload());
    } else {
      accept_announcement(message.sender(), message.envelope(), message.payload());
    }
  });
}

void ReceiveRequest::accept_announcement(Peer& sender, Envelope envelope, Bytes payload) {
  const auto announcement = leading<Announcement>(payload);
  const Bytes following = payload.subspan(sizeof announcement);
  const Count size = agree_on_size(envelope, announcement.size);
  channel_ = &Channel::of(sender);
  send_ = announcement.send;
  if (announcement.follows == Announcement::Follows::data) {
    store(0, following.first(size));
    channel_->consumed(announcement.size);
    tell_sender_to_finish();
  } else if (size == 0) {
    tell_sender_to_finish();
  } else if (announcement.follows == Announcement::Follows::ticket) {
    fetch(following);
  } else {
    ask_for_fragments();
  }
}

void ReceiveRequest::fetch(Bytes ticket) {
  const std::span<const weft_run> runs = runs_.of(buffer_, outcome.bytes);
  if (runs.empty()) {
    ask_for_fragments();
    return;
  }
  done = [](weft_completion* self, weft_status status) {
    or_fatal([&] { static_cast<ReceiveRequest*>(self)->on_fetched(status); });
  };
  ++under_way.transfers;
  const weft_status status = channel_->btl().fetch(
      channel_->route().endpoint, {const_cast<std::byte*>(ticket.data()), ticket.size()},
      runs.data(), runs.size(), this);
  if (status != WEFT_PENDING) {
    on_fetched(status);
  }
}

void ReceiveRequest::on_fetched(weft_status status) {
  --under_way.transfers;
  if (status == WEFT_DECLINED || status == WEFT_RETRY) {
    ask_for_fragments();
    return;
  }
  if (status != WEFT_OK) {
    set_failure(status, host->report->reason());
  }
  channel_->traffic().received_bytes += outcome.bytes;
  tell_sender_to_finish();
}

void ReceiveRequest::ask_for_fragments() {
  channel_->post(FrameKind::clearance, {{send_, id_of(*this)}}, bytes_of(outcome.bytes));
}

/// The sender waits for this frame, so the program may not leave MPI before it is out.
void ReceiveRequest::tell_sender_to_finish() {
  channel_->post(FrameKind::finish, {{send_, 0}}, {}, this);
}

void ReceiveRequest::on_fragment(Count offset, Bytes data) {
  store(offset, data);
  if (offset + static_cast<Count>(data.size()) == outcome.bytes) {
    complete();
  }
}

Outcome receive_blocking(Envelope pattern, const Buffer& buffer) {
  ReceiveRequest request(pattern, buffer);
  request.awaited = true;
  request.activate();
  request.start();
  finish_request(request, "a message");
  return request.outcome;
}

}  // namespace weft
