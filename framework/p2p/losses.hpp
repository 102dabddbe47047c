// What follows when a btl loses a peer: nothing, if the peer was free to go; the failure of all
// that depends on its channel, if the program can take that; and otherwise the end of the job.
#pragma once

#include <string_view>
#include <vector>

#include "runtime/peers/peer.hpp"

namespace weft {

/// What the message layer has to know of the program's communicators.
struct Ties {
  /// Whether a process of another job still owes us a disconnect or a finalize.
  bool (*is_connected)(weft_process_name name);
  /// Whether the program would hear of the loss of this peer, and could go on.
  bool (*can_outlive)(const Peer& peer);
};

class Losses : private weft_progress_hook {
 public:
  explicit Losses(Ties ties);

  /// `weft_transport_services.peer_left`.
  bool excuse(Peer& peer) const;
  /// `weft_transport_services.connection_failed`.
  void fail_channel(Peer& peer, std::string_view reason);
  /// `weft_transport_services.peer_failed`.
  [[noreturn]] static void end_job(const Peer& peer, std::string_view reason);

 private:
  void fail_requests();

  Ties ties_;
  /// A btl may report from the middle of a send, so requests fail at the next progress.
  std::vector<Ref<Peer>> fresh_;
};

}  // namespace weft
