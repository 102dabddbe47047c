// Receiving by rendezvous, and from the unexpected queue.
#include "p2p/protocol/receive.hpp"

#include "data/checked_memory.hpp"
#include "mca/answers.hpp"
#include "mca/report.hpp"
#include "observe/under_way.hpp"
#include "p2p/protocol/own_messages.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {
namespace {

constinit Immortal<IdTable<ReceiveRequest>> cleared_receives;

}  // namespace

ReceiveRequest* ReceiveRequest::cleared(const Channel& channel, RequestId id) {
  ReceiveRequest* request = cleared_receives->find(id);
  return request != nullptr && request->channel_ == &channel ? request : nullptr;
}

void ReceiveRequest::take_matched(Channel& channel, std::vector<Request*>& taken) {
  if (Request* unfinished = std::exchange(channel.assembly, {}).receive) {
    taken.push_back(unfinished);
  }
  cleared_receives->for_each([&](ReceiveRequest& request) {
    if (request.channel_ == &channel) {
      cleared_receives->remove(request.id_);
      taken.push_back(&request);
    }
  });
}

void ReceiveRequest::end_hopeless() {
  std::vector<std::pair<ReceiveRequest*, Failure>> interrupted;
  std::vector<std::pair<ReceiveRequest*, const std::string*>> bereft;
  cleared_receives->for_each([&](ReceiveRequest& request) {
    if (const Failure* failure = request.own_interruption()) {
      interrupted.emplace_back(&request, *failure);
      cleared_receives->remove(request.id_);
    }
  });
  requests_may_stall = false;
  for (PostedEntry* entry : posted_receives->all()) {
    auto* request = static_cast<ReceiveRequest*>(entry);
    if (const Failure* failure = request->own_interruption()) {
      interrupted.emplace_back(request, *failure);
    } else if (const std::string* reason = request->loss(); reason == nullptr) {
      continue;
    } else if (request->would_stall()) {
      requests_may_stall = true;
      ++bereft_requests;
      ++completions;  // Waits for several requests look again only then.
      continue;
    } else {
      bereft.emplace_back(request, reason);
    }
    posted_receives->remove(*entry);
    request->posted_ = false;
  }
  for (const auto& [request, reason] : bereft) {
    request->abandon(*reason);
  }
  for (const auto& [request, failure] : interrupted) {
    request->end_in(failure);
  }
}

bool ReceiveRequest::would_stall() const {
  return key.source == any_source && can_stall() && fault_tolerant();
}

const std::string* ReceiveRequest::find_stall() const {
  return posted_ && would_stall() && own_interruption() == nullptr ? loss() : nullptr;
}

void ReceiveRequest::start_warily() noexcept {
  or_fatal([&] {
    if (const Failure* failure = own_interruption()) {
      return end_in(*failure);
    }
    // A message from a living sender may yet be in the btl, so it is judged after progress.
    if (loss() != nullptr && unexpected_messages->oldest(key) == nullptr) {
      channels->review_requests();
    }
    accept_or_post();
  });
}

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

/// A count that is larger than the memory does no harm until a message is too, so only now can a
/// memory checker judge. The stack may show any call by then, so a line says which receive it is.
void ReceiveRequest::inspect(const Message& message) const {
  if (message.signature) {
    check_signature(message);
  }
  if (const Count size = message.outcome().bytes;
      under_checker() && !is_addressable(buffer_, size)) {
    warn(
        fmt::format("a message of {} bytes from rank {} with tag {} has matched a receive whose "
                    "memory is too short for it, or is gone",
                    size, message.envelope().source, message.envelope().tag));
    require_addressable(buffer_, Touch::write, size);
  }
}

/// Within `or_fatal`, the compiler would make a second call of it.
void ReceiveRequest::accept(const Message& message) {
  try {
    if (watching()) [[unlikely]] {
      inspect(message);
    }
    if (message.lender != nullptr) {
      message.lender->hand_to(*this);
    } else if (message.kind() == FrameKind::eager) {
      accept_eager(message.sender(), message.envelope(), message.payload());
    } else {
      accept_announcement(message.sender(), message.envelope(), message.payload());
    }
  } catch (const std::exception&) {
    or_fatal([] { throw; });
  }
}

void ReceiveRequest::accept_announcement(Peer& sender, Envelope envelope, Bytes payload) {
  const auto announcement = leading<Announcement>(payload);
  const Bytes following = payload.subspan(sizeof announcement);
  const Count size = agree_on_size(envelope, announcement.size);
  channel_ = &Channel::of(sender);
  send_ = announcement.send;
  if (const std::string* reason = channel_->failure()) [[unlikely]] {
    abandon(*reason);
  } else if (announcement.follows == Announcement::Follows::data) {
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
  if (channel_->failure() != nullptr || (status > WEFT_OK && channel_->is_loss(status)))
      [[unlikely]] {
    abandon(*channel_->failure());
    return;
  }
  if (status == WEFT_DECLINED || status == WEFT_RETRY) {
    ask_for_fragments();
    return;
  }
  if (status != WEFT_OK) {
    const weft_status error_class = record_answer(status, address_of(channel_->btl().fetch));
    set_failure(error_class, last_reason());
  }
  channel_->traffic().received_bytes += outcome.bytes;
  tell_sender_to_finish();
}

void ReceiveRequest::ask_for_fragments() {
  id_ = cleared_receives->add(*this);
  channel_->post(FrameKind::clearance, {{send_, id_}}, bytes_of(outcome.bytes));
}

/// The sender waits for this frame, so the program may not leave MPI before it is out.
void ReceiveRequest::tell_sender_to_finish() {
  channel_->post(FrameKind::finish, {{send_, 0}}, {}, this);
}

void ReceiveRequest::on_fragment(Count offset, Bytes data) {
  store(offset, data);
  if (offset + static_cast<Count>(data.size()) == outcome.bytes) {
    cleared_receives->remove(id_);
    complete();
  }
}

}  // namespace weft
