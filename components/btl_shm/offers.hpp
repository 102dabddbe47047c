// The long messages that this process has offered: choosing how each is copied, and doing the
// sender's part of that whenever it is inside MPI.
#pragma once

#include <deque>
#include <queue>
#include <vector>

#include "staging.hpp"

namespace weft::shm {

class Offers {
 public:
  explicit Offers(Stage& stage) : staging_(stage) {}

  weft_status offer(Endpoint& endpoint, Runs runs, weft_ticket& ticket, weft_offer*& offer);
  void withdraw(weft_offer& offer);
  /// Withdraws all of an endpoint's.
  void forget(Endpoint& endpoint);

  /// The frame that follows an offer carries its ticket. Copying starts only then, so that the
  /// receiver can match the message and drain it meanwhile.
  void note_frame() {
    if (newest_ != nullptr) [[unlikely]] {
      staging_.fill(*std::exchange(newest_, nullptr));
    }
  }

  /// Each does one step, and returns whether there was one to do.
  bool help() noexcept { return !endpoints_.empty() && help_receivers(); }
  bool stage_some();

 private:
  weft_offer& make_offer(Endpoint& endpoint, Runs runs);
  bool help_receivers() noexcept;

  Staging staging_;
  /// By number. One that is not in use has no endpoint.
  std::deque<weft_offer> offers_;
  std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> free_numbers_;
  weft_offer* newest_ = nullptr;
  /// Those with open offers.
  std::vector<Endpoint*> endpoints_;
};

}  // namespace weft::shm
