// Reading a one-way stream of short messages two or three at a time. TCP acknowledges each read
// that empties a socket, and handling that takes a tenth of the time of a sender at full speed. So
// the reader pauses for about as long as one message takes, until it has something to send itself.
#pragma once

#include <chrono>
#include <cstddef>
#include <utility>

namespace weft::ucx {

template <class Clock>
class Moderation {
 public:
  /// Whether this progress should leave the sockets alone.
  bool pauses() {
    paused_ = paused_ && Clock::now() < resume_;
    return paused_;
  }

  /// What `pauses` last answered, or will until the pause is over.
  bool is_paused() const { return paused_; }

  /// `sender` only tells one peer from another.
  void note_arrival(const void* sender, std::size_t size) {
    if (std::exchange(sender_, sender) != sender || size > longest_message) {
      end_stream();
    }
    ++in_this_read_;
    if (++in_stream_ % sample == 0) {
      const auto now = Clock::now();
      const auto gap = (now - std::exchange(sampled_, now)) / sample;
      pause_ = in_stream_ > sample && gap <= longest_gap ? gap + gap / 4 : Duration::zero();
    }
  }

  /// A read that has brought many messages shows that the reader is behind already.
  void note_read() {
    const unsigned messages = std::exchange(in_this_read_, 0);
    if (pause_ != Duration::zero() && messages > 0 && messages < 4) {
      paused_ = true;
      resume_ = Clock::now() + pause_;
    }
  }

  /// Comes with every send and before every sleep.
  void end_stream() {
    in_stream_ = 0;
    pause_ = Duration::zero();
    paused_ = false;
  }

 private:
  using Duration = typename Clock::duration;

  static constexpr std::size_t longest_message = 8192;
  static constexpr std::chrono::microseconds longest_gap{16};
  /// The messages over which the gap between them is timed. A stream's first sample sets the clock.
  static constexpr int sample = 8;

  const void* sender_ = nullptr;
  std::size_t in_stream_ = 0;
  unsigned in_this_read_ = 0;
  bool paused_ = false;
  Duration pause_{};
  typename Clock::time_point sampled_;
  typename Clock::time_point resume_;
};

}  // namespace weft::ucx
