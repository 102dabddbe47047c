// The operations on one object that are still under way, though the program has freed their
// requests.
#pragma once

#include <weft/plugin.hpp>

#include "mca/report.hpp"
#include "p2p/request.hpp"

namespace weft {

class FreedRequests : private weft_completion {
 public:
  FreedRequests() : weft_completion{note_end} {}

  /// The request must be active, and must keep this object's owner alive.
  void add(std::unique_ptr<Request> request) {
    ++count_;
    request.release()->detach(this);
  }

  void await_all() const {
    wait_until("operations whose requests were freed", [this] { return count_ == 0; });
  }

 private:
  static void note_end(weft_completion* self, weft_status status) {
    --static_cast<FreedRequests*>(self)->count_;
    if (status != WEFT_OK) {
      fatal(status, fmt::format("an operation failed after its request was freed: {}",
                                host->report->reason()));
    }
  }

  Count count_ = 0;
};

}  // namespace weft
