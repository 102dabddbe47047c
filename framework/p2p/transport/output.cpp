// The holds on each endpoint, and the requests that wait for their release.
#include "p2p/transport/output.hpp"

#include <weft/error.hpp>

#include "runtime/progress/background.hpp"

namespace weft {

HeldOutput::HeldOutput()
    : weft_progress_hook{.poll =
                             [](weft_progress_hook* self) {
                               static_cast<HeldOutput*>(self)->complete_released();
                               return 1;
                             },
                         .arm = [](weft_progress_hook*) { return 0; },
                         .descriptor = -1} {}

void HeldOutput::hold(const weft_endpoint* endpoint) {
  if (endpoint == every_endpoint && background_has_common_hold_) {
    return hold_background();
  }
  ++holds_[endpoint].count;
  ++under_way.output_holds;
}

void HeldOutput::release(const weft_endpoint* endpoint) {
  if (endpoint == every_endpoint && background_has_common_hold_) {
    return release_background();
  }
  const auto found = holds_.find(endpoint);
  if (found == holds_.end()) {
    fail(WEFT_ERR_INTERN, "a btl released output that it did not hold");
  }
  --under_way.output_holds;
  if (--found->second.count > 0) {
    return;
  }
  const std::vector<Waiter> waiters = std::move(found->second.waiters);
  holds_.erase(found);
  if (released_.empty() && !waiters.empty()) {
    add_hook(*this);
  }
  released_.insert(released_.end(), waiters.begin(), waiters.end());
}

void HeldOutput::leave_common_hold_to_background() {
  while (holds_.contains(every_endpoint)) {
    hold_background();
    release(every_endpoint);
  }
  background_has_common_hold_ = true;
}

bool HeldOutput::has_hold(const weft_endpoint* endpoint) const {
  return holds_.contains(endpoint) || holds_.contains(every_endpoint);
}

void HeldOutput::complete_on_release(const weft_endpoint* endpoint, Peer& peer, Request& request) {
  // Each endpoint belongs to one btl, which holds in one of the two ways.
  holds_.at(holds_.contains(endpoint) ? endpoint : every_endpoint)
      .waiters.push_back({&request, &peer});
}

void HeldOutput::take_requests(const Peer& peer, std::vector<Request*>& taken) {
  for (auto& [endpoint, hold] : holds_) {
    std::erase_if(hold.waiters, [&](const Waiter& waiter) {
      if (waiter.peer.get() == &peer) {
        taken.push_back(waiter.request);
      }
      return waiter.peer.get() == &peer;
    });
  }
}

void HeldOutput::complete_released() {
  remove_hook(*this);
  for (const auto& [request, peer] : std::exchange(released_, {})) {
    // A btl also releases the frames that it has lost.
    if (const std::string* loss = peer->failure()) {
      request->abandon(*loss);
    } else {
      request->complete();
    }
  }
}

}  // namespace weft
