// When frames share a message. A frame waits for others only if that delays nothing: while UCX has
// a queue for the peer, or until the end of a round of progress that is likely to send more. The
// endpoint's hook, which is added last and so runs last, ends that round's bundle.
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

void Endpoint::expect_more_answers() {
  if (transport->is_receiving() && !bundling_) {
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
  append_frame(*bundle_, {frame, kind, static_cast<std::uint32_t>(payload.size)}, payload);
}

[[gnu::noinline]] void Endpoint::send_bundle() {
  if (bundle_) {
    send(bundled, {}, std::move(bundle_));
    host->transport->release_endpoint(this);
  }
}

}  // namespace weft::ucx
