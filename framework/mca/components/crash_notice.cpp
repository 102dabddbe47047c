// Stands in front of the handlers of fatal signals for a moment.
#include "mca/components/crash_notice.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

namespace weft {
namespace {

constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

/// It outlives each notice, since a library that takes a signal as it loads may pass it on to us.
constinit struct {
  std::atomic<pid_t> thread = 0;
  std::atomic<const std::string*> line = nullptr;
  std::array<struct sigaction, NSIG> earlier{};
  std::array<bool, NSIG> taken{};
} watch;

void on_crash(int number, siginfo_t* details, void* context) {
  if (pid_t own = gettid(); watch.thread.compare_exchange_strong(own, 0)) {
    const std::string& line = *watch.line;
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
  }
  const struct sigaction& earlier = watch.earlier[number];
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
    sigaction(number, &earlier, nullptr);
    raise(number);
  } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(number, details, context);
  } else {
    earlier.sa_handler(number);
  }
}

bool is_ours(const struct sigaction& action) {
  return action.sa_sigaction == on_crash;
}

}  // namespace

CrashNotice::CrashNotice(std::string line) : line_(std::move(line) + '\n') {
  watch.line = &line_;
  watch.thread = gettid();
  for (const int number : crash_signals) {
    // One that was not given back is still in a chain of handlers, which must not become a circle.
    if (struct sigaction action{};
        !watch.taken[number] && sigaction(number, nullptr, &action) == 0) {
      watch.earlier[number] = action;
      watch.taken[number] = true;
      action.sa_sigaction = on_crash;
      action.sa_flags = SA_SIGINFO | SA_ONSTACK;
      sigaction(number, &action, nullptr);
    }
  }
}

CrashNotice::~CrashNotice() {
  watch.thread = 0;
  for (const int number : crash_signals) {
    if (struct sigaction action{}; sigaction(number, nullptr, &action) == 0 && is_ours(action)) {
      sigaction(number, &watch.earlier[number], nullptr);
      watch.taken[number] = false;
    }
  }
}

void CrashNotice::say_instead(std::string line) {
  line_ = std::move(line) + '\n';
}

}  // namespace weft
