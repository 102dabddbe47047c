// How two ranks of a job agree that either may end without another word.
//
// Each sends the other one `parting` frame: the first is a question and the second its answer, and
// two that cross answer each other. While those are the last frames each way, the channel is
// settled: nothing is on its way, and the loss of the peer is no failure. Any later frame unsettles
// it, so a rank that has finalized can take part again without telling anyone.
#pragma once

#include <weft/services/peers.h>

#include <cstdint>
#include <functional>

#include "p2p/message/outgoing.hpp"

namespace weft {

/// One channel's side of that exchange.
class Parting final : private Outgoing {
 public:
  explicit Parting(Channel& channel) : channel_(channel) {}

  /// Asks, unless an exchange is under way.
  void begin();
  void on_frame();
  bool under_way() const { return !peer_has_left_ && (queued_ || awaiting_answer_); }

  /// Whether nothing has come since the peer's last `parting`, so that it may have gone.
  bool peer_is_silent() const;
  /// Whether a frame that the peer has not asked for may still be sent.
  bool may_volunteer() const { return !peer_is_silent() && !under_way(); }
  bool settled() const;
  /// Whether the peer could miss a frame if this process ended now.
  bool keeps_us() const;
  /// The btl has lost the peer. Returns whether the peer was free to go.
  bool excuse_peer();

 private:
  /// What is known of the peer, from the launcher or else from its last frame.
  enum class Whereabouts { in_mpi, parted, ended };

  Whereabouts whereabouts() const;
  bool push(Channel& channel) override;
  void pushed(Channel& channel) override;
  Request* dropped() override;
  void send();

  Channel& channel_;
  /// The channel's counts of frames, just after the last `parting` each way.
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  bool queued_ = false;
  bool awaiting_answer_ = false;
  bool peer_has_left_ = false;
};

/// Asks the chosen ranks of the job, and does not wait.
void begin_parting(const std::function<bool(weft_process_name)>& chosen);
/// Returns once the other ranks of the job have been handed all that we sent before the call. If a
/// channel has failed, it ends a job that is not fault tolerant.
void flush_channels();
/// The same, and every channel within the job is settled. No other thread may be sending.
void settle_channels();

}  // namespace weft
