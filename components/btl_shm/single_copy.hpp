// Moving a long message with one copy, which sender and receiver share. The receiver cuts the
// message into chunks and copies them from the front. A sender that is inside MPI notices, and
// copies from the back; one that is not holds nobody up.
#pragma once

#include <vector>

#include "endpoint.hpp"
#include "inbox.hpp"

struct weft_offer {
  weft::shm::Runs runs;
};

namespace weft::shm {

/// The sender's side.
class Offers {
 public:
  weft_status offer(Endpoint& endpoint, Runs runs, weft_ticket& ticket, weft_offer*& offer);
  void withdraw(Endpoint& endpoint, weft_offer* offer);
  void forget(Endpoint& endpoint) { std::erase(endpoints_, &endpoint); }

  /// Returns whether there was anything to do.
  bool help() noexcept { return !endpoints_.empty() && help_receivers(); }

 private:
  bool help_receivers() noexcept;

  /// Those with open offers.
  std::vector<Endpoint*> endpoints_;
};

/// The receiver's side. Answers WEFT_OK or WEFT_DECLINED.
weft_status fetch(Inbox& inbox, Endpoint& sender, weft_run ticket, Runs runs);

}  // namespace weft::shm
