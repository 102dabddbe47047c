// Calling a library that needs more stack than this thread may have.
#pragma once

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <future>
#include <weft/library_start.hpp>

namespace weft {

inline std::size_t own_stack_size() {
  // To describe the first thread, pthread_getattr_np would read /proc.
  if (rlimit limit{}; gettid() == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0) {
    return limit.rlim_cur;
  }
  std::size_t size = 0;
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
  }
  return size;
}

/// Returns or throws what `work` does. If our stack is small, another thread does it, and takes our
/// signals meanwhile.
template <class Work>
auto on_roomy_stack(Work work) {
  if (own_stack_size() >= RoomyThreads::stack_size) {
    return work();
  }
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &mask);
  const LibrarySignals waiting;
  auto result = [&] {
    const RoomyThreads roomy;
    return std::async(std::launch::async, [&] {
      pthread_sigmask(SIG_SETMASK, &mask, nullptr);
      return work();
    });
  }();
  return result.get();
}

}  // namespace weft
