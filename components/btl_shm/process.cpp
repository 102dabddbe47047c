// A pidfd keeps naming the process that it was opened for, and is readable once that has ended.
#include "process.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <valgrind/valgrind.h>

#include <cerrno>
#include <csignal>

namespace weft::shm {

Process::Process(pid_t pid, bool watched) : pid_(pid) {
  if (!watched || pid == 0) {
    return;
  }
  // valgrind 3.19 prints five lines about a call that it does not know.
  if (RUNNING_ON_VALGRIND == 0) {
    watch_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  }
  had_ended_ = !watch_ && kill(pid, 0) != 0 && errno == ESRCH;
}

bool Process::has_ended() const {
  pollfd end{watch_.get(), POLLIN, 0};
  return had_ended_ || (watch_ && poll(&end, 1, 0) > 0 && (end.revents & POLLIN) != 0);
}

}  // namespace weft::shm
