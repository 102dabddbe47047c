// Hands work to a thread that sleeps in poll.
#pragma once

#include <sys/eventfd.h>

#include <functional>
#include <mutex>
#include <vector>
#include <weft/descriptor.hpp>

#include "command/command.hpp"

namespace weft::mpirun {

class Mailbox {
 public:
  Mailbox() : bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (!bell_) {
      give_up(failed, "cannot open a descriptor: {}", system_reason());
    }
  }

  /// Readable while there is work.
  int descriptor() const { return bell_.get(); }

  /// Any thread may call this.
  void post(std::function<void()> work) {
    {
      const std::lock_guard lock(mutex_);
      waiting_.push_back(std::move(work));
    }
    eventfd_write(bell_.get(), 1);
  }

  /// Does all the work that was posted before the call, in order.
  void run() {
    eventfd_t rings = 0;
    eventfd_read(bell_.get(), &rings);
    std::vector<std::function<void()>> taken;
    {
      const std::lock_guard lock(mutex_);
      taken.swap(waiting_);
    }
    for (const std::function<void()>& work : taken) {
      work();
    }
  }

 private:
  Descriptor bell_;
  std::mutex mutex_;
  std::vector<std::function<void()>> waiting_;
};

}  // namespace weft::mpirun
