// How messages are cut and moved, which depends on whether UCX reaches a peer by TCP.
#pragma once

#include <cstddef>

#include "library.hpp"

namespace weft::ucx {

struct Tuning {
  std::size_t eager_limit;
  std::size_t fragment_size;
  std::size_t bundle_size;
  /// The longest payload that UCX sends through one buffer of its own. It cuts a longer one, and
  /// the receiver's UCX copies the pieces together again.
  std::size_t segment_size;
  /// Whether the receiver of a long message gets it from the sender's memory.
  bool rendezvous;
};

/// In a segment of this size, UCX's TCP takes `longest_fragment` with our header and its own.
constexpr const char* long_segment = "384k";
constexpr std::size_t longest_fragment = 383 * std::size_t{1024};

/// These two apply the parameters. UCX's shared memory is tuned as RDMA is.
Tuning rdma_tuning();
Tuning tcp_tuning(bool has_long_segments);

/// Whether messages to that endpoint's peer go through a socket.
bool sends_by_tcp(ucp_ep_h endpoint);

}  // namespace weft::ucx
