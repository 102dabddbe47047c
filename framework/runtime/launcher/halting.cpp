// Listing threads with no allocation, and counting those that have stopped.
#include "runtime/launcher/halting.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <weft/descriptor.hpp>

#include "system/waiting.hpp"

namespace weft {
namespace {

constexpr Nanoseconds patience_for_threads = 50 * millisecond;
constexpr unsigned seconds_halted = 5;

constinit std::atomic<int> halted_threads = 0;

/// Returns how many there are, or -1 if they cannot be listed. One that has halted blocks the
/// signal, so another does it no harm.
int signal_other_threads() {
  const Descriptor folder(open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  alignas(dirent64) std::array<char, 2048> entries{};
  int others = 0;
  bool has_found_self = false;
  for (ssize_t size = 0; (size = getdents64(folder.get(), entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
      at += entry->d_reclen;
      const auto thread = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
      if (thread == gettid()) {
        has_found_self = true;
      } else if (thread != 0) {
        tgkill(getpid(), thread, SIGSEGV);
        ++others;
      }
    }
  }
  return has_found_self ? others : -1;
}

}  // namespace

bool halt_other_threads() {
  const Nanoseconds deadline = monotonic_time() + patience_for_threads;
  // Those that had halted before the listing began can start no thread that it misses.
  for (int halted = halted_threads; signal_other_threads() != halted; halted = halted_threads) {
    if (monotonic_time() > deadline) {
      return false;
    }
    futex_wait(&halted_threads, halted, millisecond);
  }
  return true;
}

void stay_halted() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  ++halted_threads;
  futex_wake_all(&halted_threads);
  sleep(seconds_halted);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace weft
