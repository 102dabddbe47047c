// Watching a peer's process through a pidfd.
#include "process.hpp"

#include <poll.h>
#include <valgrind/valgrind.h>

#include <cerrno>
#include <csignal>
#include <weft/process.hpp>

namespace weft::shm {

Process::Process(pid_t pid, bool watched) : pid_(pid) {
  if (!watched || pid == 0) {
    return;
  }
  // valgrind 3.19 prints five lines about a call that it does not know.
  if (RUNNING_ON_VALGRIND == 0) {
    watch_ = open_process(pid);
  }
  had_ended_ = !watch_ && kill(pid, 0) != 0 && errno == ESRCH;
}

bool Process::has_ended() const {
  pollfd end{watch_.get(), POLLIN, 0};
  return had_ended_ || (watch_ && poll(&end, 1, 0) > 0 && (end.revents & POLLIN) != 0);
}

}  // namespace weft::shm
