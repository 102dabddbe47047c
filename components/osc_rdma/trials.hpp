// Whether a put or get on one node finishes sooner as a message or through the btl. That turns on
// the price of a system call and on how far apart two cores are, and either way can be five times
// the quicker. So now and then both are timed, from the operation to the end of its flush.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdint>

namespace weft::osc_rdma {

class Trials {
 public:
  /// For the first operation after a flush.
  bool choose_message(std::uint64_t size) {
    Results& results = by_size_[std::min<std::size_t>(std::bit_width(size) / 2, sizes - 1)];
    const unsigned turn = results.turn++ % period;
    if (turn >= 2 * tries) [[likely]] {
      return results.message <= results.transfer;
    }
    timed_ = turn < tries ? &results.message : &results.transfer;
    if (turn % tries == 0) {
      *timed_ = Clock::duration::max();
    }
    start_ = Clock::now();
    return turn < tries;
  }

  void note_flush() {
    if (timed_ != nullptr) [[unlikely]] {
      *timed_ = std::min(*timed_, Clock::now() - start_);
      timed_ = nullptr;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  /// Of every `period` operations, each way gets `tries`, and the rest go to the winner.
  static constexpr unsigned period = 1024;
  static constexpr unsigned tries = 4;
  /// Each class of sizes ends at four times where it starts.
  static constexpr std::size_t sizes = 8;

  /// The shortest time of each way's last tries.
  struct Results {
    Clock::duration message{};
    Clock::duration transfer{};
    unsigned turn = 0;
  };

  std::array<Results, sizes> by_size_{};
  Clock::duration* timed_ = nullptr;
  Clock::time_point start_;
};

}  // namespace weft::osc_rdma
