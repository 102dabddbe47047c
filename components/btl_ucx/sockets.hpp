// Asking whether TCP's sockets have taken everything, where UCX has opened nothing else.
#pragma once

#include "library.hpp"

namespace weft::ucx {

class Sockets {
 public:
  explicit Sockets(ucp_worker_h worker) : worker_(worker) {}
  Sockets(const Sockets&) = delete;
  Sockets& operator=(const Sockets&) = delete;

  /// Whether the kernel has all that UCX has accepted, for every peer. It makes no system call, and
  /// an answer of no stands until a progress has found otherwise.
  bool drained();

 private:
  ucp_worker_h worker_;
  bool flushing_ = false;
};

}  // namespace weft::ucx
