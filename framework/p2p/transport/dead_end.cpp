// A built-in btl that carries nothing.
#include "p2p/transport/dead_end.hpp"

#include "support/immortal.hpp"

namespace weft {
namespace {

struct DeadEnd : Transport {
  DeadEnd() : Transport{} {
    name = "none";
    btl.disconnect = [](weft_endpoint*) {};
    btl.send = [](auto...) -> weft_status { return WEFT_RETRY; };
    btl.fetch = [](auto...) -> weft_status { return WEFT_DECLINED; };
  }
};

}  // namespace

Route dead_end() {
  static Immortal<DeadEnd> transport;
  return {{.max_payload = SIZE_MAX, .fragment_size = std::size_t{64} << 10}, &*transport};
}

}  // namespace weft
