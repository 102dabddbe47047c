// The sender's half of the protocols in frames.hpp.
#pragma once

#include "p2p/protocol/runs.hpp"
#include "p2p/transport/channel.hpp"

namespace weft {

/// A ready send is a standard one, and a buffered send is a standard one from a copy.
enum class SendMode : std::uint8_t { standard, synchronous };

class SendRequest : public Request, private Outgoing {
 public:
  /// The peer must stay in some group until the request ends; `owner` is there for that.
  SendRequest(Peer& to, Envelope envelope, const Buffer& buffer, SendMode mode)
      : channel_(Channel::of(to)),
        envelope_(envelope),
        buffer_(buffer),
        layout_(buffer.layout),
        mode_(mode) {}

  /// The send that waits for an answer on that channel under that id, or null.
  static SendRequest* announced(const Channel& channel, RequestId id);
  /// Moves all such sends into `taken`.
  static void take_announced(const Channel& channel, std::vector<Request*>& taken);
  /// Takes back the announced sends whose owners are interrupted. One that has offered its buffer
  /// ends only with the receiver's answer, since that may be reading it.
  static void end_interrupted();

  void start() override;
  /// Only a rendezvous can be cancelled, and it takes the receiver's progress.
  void cancel() override;
  std::optional<Transfer> transfer() const override {
    return Transfer{envelope_, buffer_, &channel_.peer(), channel_.spent_credit(buffer_.size())};
  }

  /// The receiver's answers to an announcement.
  void on_clearance(RequestId receive, Count wanted);
  void on_finish(bool cancelled);

 private:
  enum class Stage : std::uint8_t { eager, in_parts, announced, answered };

  bool push(Channel& channel) override;
  void pushed(Channel& channel) override { channel.complete_once_sent(*this); }
  Request* dropped() override { return this; }
  void announce();
  bool offer(weft_ticket& ticket);
  /// Takes back the id and the offer.
  void withdraw();
  const Failure* own_interruption() const { return interruption(use_of(envelope_.context)); }

  Channel& channel_;
  Envelope envelope_;
  Buffer buffer_;
  Ref<const Layout> layout_;
  SendMode mode_;
  Stage stage_ = Stage::eager;
  bool offered_ = false;
  bool taken_back_ = false;
  weft_offer* offer_ = nullptr;
  RequestId id_;  ///< While it is announced.
  RequestId receive_ = 0;
  Count sent_ = 0;
  Count wanted_ = 0;
  Count piece_;  ///< Set with those two.
  Runs runs_;
};

/// How far a standard send got with no request.
enum class Sent {
  not_at_all,  ///< Use a SendRequest.
  held,        ///< The btl has it, but see output.hpp.
  wholly
};

inline Sent send_at_once(Peer& to, Envelope envelope, const Buffer& buffer) {
  Channel& channel = Channel::of(to);
  if (!channel.try_eager(envelope, buffer)) {
    return Sent::not_at_all;
  }
  return held_output->holds(channel.endpoint()) ? Sent::held : Sent::wholly;
}

/// Starts the request that a send needs when `send_at_once` did not get it out wholly.
std::unique_ptr<Request> continue_send(Sent so_far, Peer& to, Envelope envelope,
                                       const Buffer& buffer, const Owner* owner,
                                       SendMode mode = SendMode::standard);

/// Comes just before a send of the program's, when `checking()`.
inline void send_signature(Peer& to, const Signature& signature) {
  Channel::of(to).post(FrameKind::signature, {}, bytes_of(signature));
}

/// A process that only sends has not seen the credit that came back. This looks, if it matters.
inline void collect_credit(Peer& to) {
  if (Channel::of(to).short_of_credit()) [[unlikely]] {
    progress();
  }
}

}  // namespace weft
