// This process's UCX workers. There is one, unless TCP alone is used, on several interfaces.
#pragma once

#include <weft/base.h>

#include <memory>
#include <weft/descriptor.hpp>

#include "../network/card.hpp"
#include "context.hpp"
#include "settings.hpp"

namespace weft::ucx {

/// The one kind of active message that we send.
constexpr unsigned message_id = 0;

class Worker {
 public:
  /// Once armed, it makes the epoll set `events` readable at its next event.
  Worker(Context context, int events);

  ucp_context_h context() const { return context_.handle(); }
  std::vector<Resource> resources() const { return context_.resources(); }
  ucp_worker_h handle() const { return worker_.get(); }
  std::vector<std::byte> address(bool only_network) const;

 private:
  struct Deleter {
    void operator()(ucp_worker_h worker) const { ucp.worker_destroy(worker); }
  };

  Context context_;
  std::unique_ptr<ucp_worker, Deleter> worker_;
};

class Workers {
 public:
  /// Loads UCX and starts it. `on_message` is called, during progress, with `receiver`.
  Workers(ucp_am_recv_callback_t on_message, void* receiver);

  const Settings& settings() const { return settings_; }
  /// Only the first has RDMA or registers memory.
  std::span<const Worker> all() const { return workers_; }
  const Card& card() const { return card_; }
  /// The card, as the btl's address.
  weft_run address() { return {address_.data(), address_.size()}; }
  /// An epoll set that becomes readable at the next event, once the workers are armed.
  int descriptor() const { return events_.get(); }

  /// Returns whether anything happened.
  bool progress() const {
    unsigned events = 0;
    for (const Worker& worker : workers_) {
      events += ucp.worker_progress(worker.handle());
    }
    return events != 0;
  }
  /// Returns false if an event is waiting.
  bool arm() const;

 private:
  void add(Context context);
  void add_listener(int socket);

  Settings settings_{};
  Descriptor events_;
  std::vector<Worker> workers_;
  Card card_;
  std::vector<std::byte> address_;
};

}  // namespace weft::ucx
