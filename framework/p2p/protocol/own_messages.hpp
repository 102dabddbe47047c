// The program's messages to its own process, which need no frames. One that finds its receive is
// copied straight into it. Any other joins the unexpected messages, and unless it is short its data
// stays in the sender's buffer until the next progress, by when the receive has often come.
//
// These may complete a receive outside progress, so the messages of components go by loopback.
#pragma once

#include "p2p/protocol/receive.hpp"
#include "p2p/protocol/send.hpp"

namespace weft {

/// Returns whether the send is complete. If not, nothing has happened, and it takes an OwnSend.
bool send_to_self_at_once(Envelope envelope, const Buffer& buffer, SendMode mode);

/// Completes a receive, which is not posted, with a message that no other has a claim to.
void pass_to_self(Envelope envelope, const Buffer& buffer, ReceiveRequest& receive);

class OwnSend : public Request {
 public:
  OwnSend(Envelope envelope, const Buffer& buffer, SendMode mode)
      : envelope_(envelope), buffer_(buffer), layout_(buffer.layout), mode_(mode) {}

  /// Ends those that wait for a receive and whose owners are interrupted.
  static void end_interrupted();

  void start() override;
  /// Only a send that has to wait for its receive can be cancelled.
  void cancel() override;
  std::optional<Transfer> transfer() const override;

  /// Completes both requests. The receive has taken this send's message.
  void hand_to(ReceiveRequest& receive);

 private:
  friend class Lenders;

  RequestId id() const { return reinterpret_cast<std::uintptr_t>(this); }
  /// Whether its message has room for the data, so that the send can end without a receive.
  bool buffered() const { return message_->kind() == FrameKind::eager; }

  Envelope envelope_;
  Buffer buffer_;
  Ref<const Layout> layout_;
  SendMode mode_;
  /// These two have values while it is active.
  Message* message_ = nullptr;
  std::size_t place_among_lenders_ = 0;
};

}  // namespace weft
