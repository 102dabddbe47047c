// The holds on each endpoint, and the requests that wait for their release.
#include "p2p/transport/output.hpp"

#include <unordered_map>
#include <vector>
#include <weft/error.hpp>

#include "observe/under_way.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

struct Hold {
  std::int64_t count = 0;
  std::vector<Request*> requests;
};

/// Only the endpoints that are held.
Immortal<std::unordered_map<const weft_endpoint*, Hold>> holds;
/// A release comes from deep inside the btl, so its requests complete at the next progress.
constinit Immortal<std::vector<Request*>> released_requests;

int complete_released_requests(weft_progress_hook* hook) {
  remove_hook(*hook);
  for (Request* request : std::exchange(*released_requests, {})) {
    request->complete();
  }
  return 1;
}

constinit weft_progress_hook release_hook{.poll = complete_released_requests,
                                          .arm = [](weft_progress_hook*) { return 0; },
                                          .descriptor = -1};

}  // namespace

void hold_output(const weft_endpoint* endpoint) {
  ++(*holds)[endpoint].count;
  ++under_way.output_holds;
}

void release_output(const weft_endpoint* endpoint) {
  const auto found = holds->find(endpoint);
  if (found == holds->end()) {
    fail(WEFT_ERR_INTERN, "a btl released output that it did not hold");
  }
  --under_way.output_holds;
  if (--found->second.count > 0) {
    return;
  }
  const std::vector<Request*> requests = std::move(found->second.requests);
  holds->erase(found);
  if (released_requests->empty() && !requests.empty()) {
    add_hook(release_hook);
  }
  released_requests->insert(released_requests->end(), requests.begin(), requests.end());
}

bool has_hold(const weft_endpoint* endpoint) {
  return holds->contains(endpoint) || holds->contains(every_endpoint);
}

void complete_after_output(const weft_endpoint* endpoint, Request& request) {
  // Each endpoint belongs to one btl, which holds in one of the two ways.
  holds->at(holds->contains(endpoint) ? endpoint : every_endpoint).requests.push_back(&request);
}

}  // namespace weft
