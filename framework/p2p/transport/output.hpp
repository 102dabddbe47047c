// Frames that a btl has taken but that only its progress can push out. A program may leave MPI for
// good once its send is complete, so no send completes while its endpoint has such frames.
#pragma once

#include <weft/btl.h>

#include <unordered_map>
#include <vector>

#include "observe/under_way.hpp"
#include "p2p/message/request.hpp"
#include "runtime/peers/peer.hpp"
#include "support/immortal.hpp"

namespace weft {

/// Stands for every endpoint at once.
inline constexpr weft_endpoint* every_endpoint = nullptr;

class HeldOutput : private weft_progress_hook {
 public:
  HeldOutput();

  void hold(const weft_endpoint* endpoint);
  void release(const weft_endpoint* endpoint);
  /// From now on a hold on every endpoint keeps no send back, and the background thread pushes the
  /// frames out.
  void leave_common_hold_to_background();

  bool holds(const weft_endpoint* endpoint) const {
    return under_way.output_holds != 0 && has_hold(endpoint);
  }

  /// Completes the request once the endpoint, which is held and leads to `peer`, is released.
  void complete_on_release(const weft_endpoint* endpoint, Peer& peer, Request& request);
  /// Moves the requests that wait for output to that peer into `taken`.
  void take_requests(const Peer& peer, std::vector<Request*>& taken);

 private:
  struct Waiter {
    Request* request;
    Ref<Peer> peer;
  };
  struct Hold {
    std::int64_t count = 0;
    std::vector<Waiter> waiters;
  };

  bool has_hold(const weft_endpoint* endpoint) const;
  void complete_released();

  /// Only the endpoints that are held.
  std::unordered_map<const weft_endpoint*, Hold> holds_;
  /// A release comes from deep inside the btl, so its requests complete at the next progress.
  std::vector<Waiter> released_;
  bool background_has_common_hold_ = false;
};

inline Immortal<HeldOutput> held_output;

}  // namespace weft
