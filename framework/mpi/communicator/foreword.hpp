// What a peer must hear before it exchanges components' messages with this process. Usually there
// is nothing. It goes only to peers that those messages involve, since others may have left.
#pragma once

#include <set>
#include <vector>

#include "p2p/message/envelope.hpp"
#include "runtime/peers/peer.hpp"
#include "support/immortal.hpp"

namespace weft {

class Foreword {
 public:
  /// An active message of at most WEFT_BTL_MIN_PAYLOAD bytes.
  void set(Context context, std::vector<std::byte> bytes) {
    context_ = context;
    bytes_ = std::move(bytes);
  }
  bool exists() const { return !bytes_.empty(); }
  [[gnu::cold]] void tell_once(Peer& peer);

 private:
  Context context_ = 0;
  std::vector<std::byte> bytes_;
  std::set<weft_process_name, decltype(&precedes)> told_{precedes};
};

inline Immortal<Foreword> foreword;

}  // namespace weft
