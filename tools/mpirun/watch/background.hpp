// Threads beside a root's loop.
#pragma once

#include <pthread.h>

#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

namespace weft::mpirun {

/// Runs `work` in a thread that takes no signals and is never joined. Watching is never worth a
/// job, so an exception ends only the thread. Returns false if the system has no thread to spare.
template <class Work>
bool in_background(Work work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  bool started = true;
  try {
    std::thread([work = std::move(work)]() mutable {
      try {
        work();
      } catch (const std::exception&) {
        return;
      }
    }).detach();
  } catch (const std::system_error&) {
    started = false;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

}  // namespace weft::mpirun
