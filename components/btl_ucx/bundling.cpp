// When frames share a message. A frame waits for others only if that delays next to nothing: while
// UCX has a queue for the peer, until the end of a round of progress that is likely to send more,
// or in a burst. The endpoint's hook, which is added last and so runs last, ends that round's
// bundle.
#include <weft/services/transport.h>

#include <utility>
#include <weft/plugin.hpp>

#include "bundle.hpp"
#include "endpoint.hpp"
#include "transport.hpp"

namespace weft::ucx {

bool Endpoint::joins_bundle(std::size_t size) const {
  return (bundling_ || queued_bytes_ != 0) && phase_ == Phase::open &&
         size <= tuning_->bundle_size / 8;
}

void Endpoint::expect_more_frames() {
  if (bundling_) {
    return;
  }
  if (transport->is_receiving()) {
    start_bundling();
  } else if (over_tcp_ && burst_.begins(transport->turn())) [[unlikely]] {
    start_burst();
  }
}

/// The program may leave MPI after any frame, and the background thread then sends the bundle.
[[gnu::noinline]] void Endpoint::start_burst() {
  in_burst_ = host->progress->hold_background() == WEFT_OK;
  if (in_burst_) {
    start_bundling();
  }
}

void Endpoint::start_bundling() {
  // The hook must follow the one by which the core pushes a backlog, which may have come since.
  if (std::exchange(bundling_, true)) {
    host->progress->remove_hook(this);
  }
  host->progress->add_hook(this);
}

int Endpoint::end_bundling(weft_progress_hook* self) {
  auto& endpoint = *static_cast<Endpoint*>(self);
  const bool had_frames = endpoint.bundle_ != nullptr;
  or_fatal([&] {
    endpoint.send_bundle();
    endpoint.check_last_of_queue();
  });
  if (std::exchange(endpoint.in_burst_, false)) {
    endpoint.burst_.end();
    host->progress->release_background();
  }
  endpoint.bundling_ = false;
  host->progress->remove_hook(self);
  return had_frames ? 1 : 0;
}

[[gnu::noinline]] void Endpoint::add_to_bundle(std::uint32_t kind, weft_frame_header frame,
                                               const Payload& payload) {
  const std::size_t limit = tuning_->bundle_size;
  if (bundle_ && bundle_->payload.size + sizeof(BundledFrame) + payload.size > limit) {
    send_bundle();
  }
  if (!bundle_) {
    bundle_ = transport->outbox().take(limit);
    bundle_->payload.size = 0;
    host->transport->hold_endpoint(this);
    start_bundling();
  }
  burst_.note_bundled();
  append_frame(*bundle_, {frame, kind, static_cast<std::uint32_t>(payload.size)}, payload);
}

[[gnu::noinline]] void Endpoint::send_bundle() {
  if (bundle_) {
    send(bundled, {}, std::move(bundle_));
    host->transport->release_endpoint(this);
  }
}

}  // namespace weft::ucx
