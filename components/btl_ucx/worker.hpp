// This process's one UCX worker, with its context.
#pragma once

#include <weft/base.h>

#include <memory>
#include <optional>

#include "context.hpp"

namespace weft::ucx {

/// The one kind of active message that we send.
constexpr unsigned message_id = 0;

class Worker {
 public:
  /// Loads UCX and starts it. `on_message` is called, during progress, with `receiver`.
  Worker(const Settings& settings, ucp_am_recv_callback_t on_message, void* receiver);

  ucp_context_h context() const { return context_->handle(); }
  std::vector<Resource> resources() const { return context_->resources(); }
  ucp_worker_h handle() const { return worker_.get(); }
  weft_run address() { return {address_.data(), address_.size()}; }
  /// Becomes readable at the next event, once the worker is armed.
  int descriptor() const { return descriptor_; }

 private:
  struct Deleter {
    void operator()(ucp_worker_h worker) const { ucp.worker_destroy(worker); }
  };

  void create_worker();

  std::optional<Context> context_;
  std::unique_ptr<ucp_worker, Deleter> worker_;
  std::vector<std::byte> address_;
  int descriptor_ = -1;
};

}  // namespace weft::ucx
