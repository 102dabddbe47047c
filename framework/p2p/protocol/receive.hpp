// The receiver's half of the protocols in frames.hpp.
#pragma once

#include <weft/copy.hpp>

#include "p2p/matching/matching.hpp"
#include "p2p/protocol/runs.hpp"
#include "p2p/transport/channel.hpp"

namespace weft {

inline constexpr std::size_t few_bytes = 64;

/// Copies at most `few_bytes`, and never by a call.
[[gnu::always_inline]] inline void copy_few_bytes(std::byte* to, Bytes from) {
  const std::size_t size = from.size();
  if (size - 8 <= 8) [[likely]] {
    copy_both_ends<8>(to, from.data(), size);
  } else if (size > 32) {
    copy_both_ends<32>(to, from.data(), size);
  } else if (size > 16) {
    copy_both_ends<16>(to, from.data(), size);
  } else if (size >= 4) {
    copy_both_ends<4>(to, from.data(), size);
  } else if (size != 0) {
    copy_both_ends<1>(to, from.data(), size);
    to[size / 2] = from[size / 2];
  }
}

/// A pattern names its source by rank. Which process that is, only a derived class knows.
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

  /// The oldest posted receive, or null if it would take a search to find.
  static ReceiveRequest* next_in_line() {
    return static_cast<ReceiveRequest*>(posted_receives->next_in_line());
  }

  /// The receive that has asked for fragments on that channel under that id, or null.
  static ReceiveRequest* cleared(const Channel& channel, RequestId id);
  /// Moves the receives that wait for the rest of a message on that channel into `taken`.
  static void take_matched(Channel& channel, std::vector<Request*>& taken);
  /// Ends the receives whose owners are interrupted, and the posted ones that have lost a sender
  /// and cannot stall.
  static void end_hopeless();

  void start() noexcept override {
    if (troubled) [[unlikely]] {
      start_warily();
    } else {
      accept_or_post();
    }
  }
  void cancel() override;
  std::optional<Transfer> transfer() const override { return Transfer{key, buffer_}; }
  /// Why a process that the message may come from was lost, or null if none was.
  const std::string* loss() const {
    const Peer* sender = failed_peers->any() ? lost_sender() : nullptr;
    return sender != nullptr ? sender->failure() : nullptr;
  }
  const Failure* own_interruption() const { return interruption(use_of(key.context)); }

  /// Each of these hands the request its message, and may complete it.
  void accept(const Message& message);
  void accept_announcement(Peer& sender, Envelope envelope, Bytes payload);
  /// Straight from the buffer of a send: see own_messages.hpp.
  void accept_own(Envelope envelope, const Buffer& data);
  void accept_eager(Peer& sender, Envelope envelope, Bytes data) {
    store(0, data.first(agree_on_size(envelope, data.size())));
    Channel::of(sender).consumed(data.size());
    complete();
  }

  /// Whether it matches a message that then only has to be copied.
  bool takes_plainly(Envelope envelope, Count size) const {
    return matches(key, envelope) && buffer_.dense() && size <= buffer_.size() && !detached();
  }
  /// For the receive that is next in line, and at most `few_bytes`. Returns what `ends_turn` does.
  bool accept_plainly(Envelope envelope, Bytes data) {
    posted_receives->remove_next_in_line();
    posted_ = false;
    outcome.source = envelope.source;
    outcome.tag = envelope.tag;
    outcome.bytes = static_cast<Count>(data.size());
    copy_few_bytes(buffer_.start(), data);
    become_complete();
    return ends_turn();
  }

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

  void store_what_fits(Count offset, Bytes data) {
    if (offset < buffer_.size()) {
      store(offset, data.first(std::min<std::size_t>(data.size(), buffer_.size() - offset)));
    }
  }
  void on_fragment(Count offset, Bytes data);

  /// Once it is matched: whether the frames behind its message are better left in the btl for now,
  /// as their receives may be posted before the btl's next turn.
  bool ends_turn() const { return awaited || posted_receives->empty(); }

  /// Whether a blocking call is waiting for this request.
  bool awaited = false;

 protected:
  const Envelope& pattern() const { return key; }
  const Buffer& buffer() const { return buffer_; }

 private:
  /// A failed process from which the message could have come, or null.
  virtual const Peer* lost_sender() const = 0;
  /// Whether it stays posted then, if it is from any source.
  virtual bool can_stall() const { return false; }
  const std::string* find_stall() const override;
  /// Comes before a message that has a signature is accepted.
  virtual void check_signature(const Message& /*message*/) const {}

  void accept_or_post() {
    if (Message* message = unexpected_messages->oldest(key)) {
      accept(*unexpected_messages->take(*message));
    } else {
      posted_ = true;
      posted_receives->add(*this);
    }
  }
  [[gnu::noinline]] void start_warily() noexcept;
  bool would_stall() const;

  void store(Count offset, Bytes data) {
    if (buffer_.dense()) {
      copy_bytes(buffer_.start() + offset, data.data(), data.size());
    } else {
      unpack(buffer_, offset, data);
    }
  }

  [[gnu::cold, gnu::noinline]] void inspect(const Message& message) const;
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
  RequestId id_;
  Runs runs_;
};

/// A receive from a process that is known.
class PeerReceive final : public ReceiveRequest {
 public:
  PeerReceive(Peer& from, Envelope envelope, const Buffer& buffer)
      : ReceiveRequest(envelope, buffer), from_(&from) {}

 private:
  const Peer* lost_sender() const override {
    return from_->failure() != nullptr ? from_.get() : nullptr;
  }

  Ref<Peer> from_;
};

}  // namespace weft
