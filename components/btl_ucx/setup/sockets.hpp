// Asking whether TCP's sockets have taken everything, where UCX has opened nothing else.
#pragma once

#include "library.hpp"
#include "worker.hpp"

namespace weft::ucx {

class Sockets {
 public:
  explicit Sockets(std::span<const Worker> workers) : workers_(workers) {}
  Sockets(const Sockets&) = delete;
  Sockets& operator=(const Sockets&) = delete;

  /// Whether the kernel has all that UCX has accepted, for every peer. It makes no system call, and
  /// an answer of no stands until a progress has found otherwise.
  bool drained();

 private:
  std::span<const Worker> workers_;
  bool flushing_ = false;
};

}  // namespace weft::ucx
