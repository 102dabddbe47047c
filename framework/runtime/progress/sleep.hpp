// Sleeping on all transports at once, from any number of threads. The first sleeper watches the
// doorbell and the hooks' descriptors; any others follow it, and wake when it does.
#pragma once

#include <poll.h>

#include <atomic>
#include <cstdint>
#include <vector>

#include "runtime/progress/doorbell.hpp"
#include "runtime/progress/hooks.hpp"
#include "runtime/progress/progress.hpp"

namespace weft {

inline constinit std::atomic<bool> doorbell_watched = false;

/// Wakes the sleepers if this thread may have ended their wait.
inline void share_news() {
  if (sleepers_have_news) {
    sleepers_have_news = false;
    if (doorbell_watched.load(std::memory_order_relaxed)) [[unlikely]] {
      ring_doorbell(&own_doorbell());
    }
  }
}

/// As the progress service of this name.
void sleep_briefly(Nanoseconds limit);

/// One attempt to sleep. Make it inside the gate, make progress and look at the awaited condition
/// once more, `arm` it, and then `block` outside the gate. No event after the making is missed.
class Sleep {
 public:
  explicit Sleep(Driver driver, Nanoseconds limit = forever) noexcept;
  Sleep(const Sleep&) = delete;
  Sleep& operator=(const Sleep&) = delete;
  ~Sleep() { stop_watching(); }

  /// False if some hook has work after all.
  bool arm();
  void block();

 private:
  void gather_descriptors();
  bool arm(weft_progress_hook& hook);
  void stop_watching();

  Driver driver_;
  bool watching_ = false;
  std::uint32_t wakings_seen_ = 0;
  Nanoseconds limit_;
  std::vector<pollfd> descriptors_;
};

}  // namespace weft
