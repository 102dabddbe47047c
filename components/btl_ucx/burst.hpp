// Noticing that a program sends one peer frame after frame with no progress in between, as a loop
// of nonblocking sends does. Over TCP each would take a system call of some microseconds.
#pragma once

#include <cstdint>
#include <utility>

namespace weft::ucx {

class Burst {
 public:
  /// Whether the frames that follow this one, which went alone, had better be bundled until the
  /// next progress. `turn` changes with each progress.
  bool begins(std::uint32_t turn) {
    if (std::exchange(turn_, turn) != turn && !std::exchange(was_in_vain_, false)) {
      alone_ = 0;
    }
    bundled_ = 0;
    return ++alone_ == patience;
  }

  void note_bundled() { ++bundled_; }

  /// A blocking send makes progress as soon as it is bundled. That does not end its run of sends,
  /// so the run is not tried again.
  void end() { was_in_vain_ = bundled_ == 1; }

 private:
  static constexpr std::uint64_t patience = 32;

  std::uint32_t turn_ = 0;
  bool was_in_vain_ = false;
  std::uint64_t alone_ = 0;
  std::uint64_t bundled_ = 0;
};

}  // namespace weft::ucx
