// What a peer must hear before it exchanges components' messages with this process: which coll
// components are open here. It is sent only if the peer cannot take that to be the same as there,
// and only to peers that those messages involve, since others may have left.
#pragma once

#include <vector>

#include "p2p/message/envelope.hpp"
#include "runtime/peers/peer.hpp"
#include "support/immortal.hpp"

namespace weft {

class Foreword {
 public:
  /// Gives the active message, once the components have been opened.
  void set(Context context, std::vector<std::byte> bytes) {
    context_ = context;
    bytes_ = std::move(bytes);
  }
  void precede_messages_with(Peer& peer) {
    if (!peer.knows_foreword) [[unlikely]] {
      tell(peer);
    }
  }

 private:
  [[gnu::cold]] void tell(Peer& peer);

  Context context_ = 0;
  std::vector<std::byte> bytes_;
};

inline constinit Immortal<Foreword> foreword;

}  // namespace weft
