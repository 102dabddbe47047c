// The requests that wait for held output.
#include "p2p/output.hpp"

#include <vector>

#include "mca/immortal.hpp"

namespace weft {
namespace {

constinit Immortal<std::vector<Request*>> held_requests;

int complete_held_requests(weft_progress_hook* hook) {
  if (output_holds != 0) {
    return 0;
  }
  remove_hook(*hook);
  for (Request* request : std::exchange(*held_requests, {})) {
    request->complete();
  }
  return 1;
}

constinit weft_progress_hook output_hook{.poll = complete_held_requests, .descriptor = -1};

}  // namespace

void complete_after_output(Request& request) {
  if (held_requests->empty()) {
    add_hook(output_hook);
  }
  held_requests->push_back(&request);
}

}  // namespace weft
