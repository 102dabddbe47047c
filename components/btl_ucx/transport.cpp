// Finding endpoints, and progress.
#include "transport.hpp"

#include <cstring>
#include <utility>
#include <weft/plugin.hpp>

namespace weft::ucx {
namespace {

/// A transfer may end in one of these before UCX reports its endpoint's failure.
void require_transfer(ucs_status_t status, const char* action) {
  const bool is_cut_off = status == UCS_ERR_CONNECTION_RESET || status == UCS_ERR_NOT_CONNECTED ||
                          status == UCS_ERR_ENDPOINT_TIMEOUT || status == UCS_ERR_CANCELED;
  if (is_cut_off && host->peers->job()->fault_tolerant != 0) {
    fail(WEFT_ERR_PROC_ABORTED, "UCX could not {}: {}", action, ucp.status_string(status));
  }
  require(status, action);
}

}  // namespace

Transport::Transport()
    : weft_failure_watch{close_endpoints_of_the_failed},
      self_(host->peers->job()->self),
      workers_(on_message, this) {
  if (settings().only_tcp) {
    sockets_.emplace(workers_.all());
  }
  if (host->peers->job()->fault_tolerant != 0) {
    host->peers->add_failure_watch(this);
  }
}

/// UCX may never notice a death, as when a whole host is lost, and would keep our transfers and
/// holds. It must also stop reading the offers that have just been withdrawn.
void Transport::close_endpoints_of_the_failed(weft_failure_watch* self) {
  auto& own = *static_cast<Transport*>(self);
  while (const weft_peer* peer = host->peers->failed(own.failures_seen_)) {
    ++own.failures_seen_;
    if (const auto found = own.endpoints_.find(host->peers->name(peer));
        found != own.endpoints_.end()) {
      or_fatal([&] { found->second.abandon(); });
    }
  }
}

Endpoint& Transport::endpoint(weft_process_name name) {
  if (last_endpoint_ == nullptr || !SameName()(last_endpoint_->name(), name)) {
    last_endpoint_ = &endpoints_.try_emplace(name, name, self_, tcp_tuning_).first->second;
  }
  return *last_endpoint_;
}

ucs_status_t Transport::on_message(void* self, const void* header, std::size_t header_size,
                                   void* data, std::size_t size,
                                   const ucp_am_recv_param_t* /*details*/) {
  auto& receiver = *static_cast<Transport*>(self);
  WireHeader wire{};
  if (header_size == short_header_size) [[likely]] {
    std::memcpy(&wire, header, short_header_size);
    wire.sender = {receiver.self_.job, wire.rank};
  } else if (header_size == sizeof wire) {
    std::memcpy(&wire, header, sizeof wire);
  } else {
    return UCS_OK;
  }
  or_fatal([&] {
    Endpoint& endpoint = receiver.endpoint(wire.sender);
    if (receiver.sockets_) {
      receiver.moderation_.note_arrival(&endpoint, size);
    }
    endpoint.arrive(wire, data, size);
  });
  return UCS_OK;
}

void Transport::watch(Endpoint& endpoint) {
  if (!std::exchange(endpoint.listed, true)) {
    to_tend_.push_back(&endpoint);
  }
}

void Transport::tend_soon(Endpoint& endpoint) {
  watch(endpoint);
  urgent_ = true;
}

void Transport::complete(weft_completion* completion, ucs_status_t status) {
  finished_.push_back({completion, status});
  urgent_ = true;
}

[[gnu::noinline]] void Transport::look_for_silence() {
  for (const weft_process_name name : watchdog_.make_round()) {
    endpoint(name).note_failure(UCS_ERR_TIMED_OUT);
  }
}

void Transport::tend_endpoints() {
  for (Endpoint* endpoint : std::exchange(to_tend_, {})) {
    endpoint->listed = false;
    if (endpoint->tend() && !endpoint->listed) {
      last_endpoint_ = nullptr;
      endpoints_.erase(endpoint->name());
    }
  }
}

void Transport::run_completions() {
  // A completion may start more work, which lengthens the list.
  for (std::size_t next = 0; next < finished_.size();) {
    const Finished finished = finished_[next++];
    finished.completion->done(finished.completion, guarded([&] {
                                require_transfer(finished.status, "finish a transfer");
                              }));
  }
  finished_.clear();
}

bool Transport::progress() {
  ++turn_;
  if (moderation_.pauses()) {
    return false;
  }
  receiving_ = true;
  const bool active = workers_.progress();
  receiving_ = false;
  moderation_.note_read();
  sleeping_.note_progress(active);
  if (watchdog_.is_due()) [[unlikely]] {
    look_for_silence();
  }
  if (!urgent_ && to_tend_.empty()) [[likely]] {
    return active;
  }
  const bool was_urgent = std::exchange(urgent_, false);
  // Endpoints come first, so that a dead peer is reported as such and not as a failed transfer.
  tend_endpoints();
  run_completions();
  return active || was_urgent || urgent_;
}

bool Transport::arm() {
  const bool has_skipped_progress = moderation_.is_paused();
  moderation_.end_stream();
  return !has_skipped_progress && !urgent_ && sleeping_.arm(!to_tend_.empty());
}

weft_status started(void* request, const char* action) {
  if (UCS_PTR_IS_PTR(request)) {
    return WEFT_PENDING;
  }
  require_transfer(UCS_PTR_STATUS(request), action);
  return WEFT_OK;
}

}  // namespace weft::ucx
