// The receiver's half of the protocols in frames.hpp.
#pragma once

#include <weft/copy.hpp>

#include "p2p/matching/matching.hpp"
#include "p2p/protocol/runs.hpp"
#include "p2p/transport/channel.hpp"

namespace weft {

class ReceiveRequest : public Request, private PostedEntry, protected weft_completion {
 public:
  /// The buffer is copied by members, as a wider load of what was only just stored would stall.
  ReceiveRequest(Envelope pattern, const Buffer& buffer)
      : buffer_(buffer.base, buffer.count, *buffer.layout), layout_(buffer.layout) {
    key = pattern;
  }

  /// Removes the oldest posted receive that matches, if any does.
  static ReceiveRequest* match(Envelope envelope) {
    auto* request = static_cast<ReceiveRequest*>(posted_receives->take(envelope));
    if (request != nullptr) {
      request->posted_ = false;
    }
    return request;
  }

  void start() noexcept override {
    if (Message* message = unexpected_messages->oldest(key)) {
      accept(*unexpected_messages->take(*message));
    } else {
      posted_ = true;
      posted_receives->add(*this);
    }
  }
  void cancel() override;
  std::optional<Transfer> transfer() const override { return Transfer{key, buffer_}; }
  /// Comes before the message itself is accepted.
  void check_signature(const Signature* sent, Peer& sender, Envelope envelope) const {
    if (sent != nullptr && checking()) {
      signature_check->compare(*sent, sender, envelope, buffer_);
    }
  }

  /// Each of these hands the request its message, and may complete it.
  void accept(const Message& message);
  void accept_announcement(Peer& sender, Envelope envelope, Bytes payload);
  void accept_eager(Peer& sender, Envelope envelope, Bytes data) {
    store(0, data.first(agree_on_size(envelope, data.size())));
    Channel::of(sender).consumed(data.size());
    complete();
  }

  void on_fragment(Count offset, Bytes data);

  /// Whether a blocking call is waiting for this request.
  bool awaited = false;

 private:
  /// Fills in the outcome, and returns how many bytes will be stored.
  Count agree_on_size(Envelope envelope, Count size) {
    outcome.source = envelope.source;
    outcome.tag = envelope.tag;
    outcome.bytes = size;
    if (size > buffer_.size()) [[unlikely]] {
      truncate();
    }
    return outcome.bytes;
  }

  void store(Count offset, Bytes data) {
    if (buffer_.dense()) {
      copy_bytes(buffer_.start() + offset, data.data(), data.size());
    } else {
      unpack(buffer_, offset, data);
    }
  }

  [[gnu::cold]] void truncate();
  void fetch(Bytes ticket);
  void on_fetched(weft_status status);
  void ask_for_fragments();
  void tell_sender_to_finish();

  bool posted_ = false;
  Buffer buffer_;
  Ref<const Layout> layout_;
  /// These are set by a rendezvous.
  Channel* channel_;
  RequestId send_;
  Runs runs_;
};

}  // namespace weft
