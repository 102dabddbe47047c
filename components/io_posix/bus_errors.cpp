// SIGBUS is ours only while some thread is storing, and is then given back to the program.
#include "bus_errors.hpp"

#include <pthread.h>

#include <csetjmp>
#include <csignal>
#include <mutex>
#include <optional>

namespace weft::posix {
namespace {

struct Attempt {
  Bytes mapped;
  sigjmp_buf way_out;
};

/// Over the three that follow, which the handler only reads.
constinit std::mutex loan_mutex;
constinit int borrowers = 0;
constinit struct sigaction programs_action {};
/// Each thread's attempt. A handler's first use of a plugin's `thread_local` would allocate.
constinit std::optional<pthread_key_t> attempts;

void pass_to_program(int number, siginfo_t* details, void* context) {
  const struct sigaction action = programs_action;
  const bool is_fault = details->si_code > 0;
  if (action.sa_handler == SIG_IGN && !is_fault) {
    return;
  }
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ||
      (action.sa_flags & SA_RESETHAND) != 0) {
    // The process is about to end. A fault comes again by itself.
    sigaction(number, &action, nullptr);
    if (!is_fault) {
      raise(number);
    }
    return;
  }
  pthread_sigmask(SIG_BLOCK, &action.sa_mask, nullptr);
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(number, details, context);
  } else {
    action.sa_handler(number);
  }
}

void on_bus_error(int number, siginfo_t* details, void* context) {
  auto* attempt = static_cast<Attempt*>(pthread_getspecific(*attempts));
  const auto* place = static_cast<const std::byte*>(details->si_addr);
  if (attempt != nullptr && details->si_code > 0 && place >= attempt->mapped.data() &&
      place < attempt->mapped.data() + attempt->mapped.size()) {
    siglongjmp(attempt->way_out, 1);
  }
  pass_to_program(number, details, context);
}

bool borrow_signal() {
  const std::lock_guard lock(loan_mutex);
  if (pthread_key_t key{}; !attempts) {
    if (pthread_key_create(&key, nullptr) != 0) {
      return false;
    }
    attempts = key;
  }
  // The program may have set a handler since another thread borrowed, or have put ours back.
  struct sigaction found {};
  sigaction(SIGBUS, nullptr, &found);
  if (found.sa_sigaction != on_bus_error) {
    programs_action = found;
    struct sigaction own {};
    own.sa_sigaction = on_bus_error;
    own.sa_flags = SA_SIGINFO | SA_ONSTACK | (found.sa_flags & (SA_RESTART | SA_NODEFER));
    sigaction(SIGBUS, &own, nullptr);
  }
  ++borrowers;
  return true;
}

void return_signal() {
  const std::lock_guard lock(loan_mutex);
  if (struct sigaction found{}; --borrowers == 0 &&
                                sigaction(SIGBUS, &programs_action, &found) == 0 &&
                                found.sa_sigaction != on_bus_error) {
    sigaction(SIGBUS, &found, nullptr);
  }
}

[[gnu::noinline]] bool completes(Attempt& attempt, const std::function<void()>& stores) {
  if (sigsetjmp(attempt.way_out, 0) != 0) {
    return false;
  }
  stores();
  return true;
}

}  // namespace

bool survive_bus_errors(Bytes mapped, const std::function<void()>& stores) {
  if (!borrow_signal()) {
    return false;
  }
  // A fault kills a thread that blocks its signal.
  sigset_t bus_error;
  sigset_t programs_mask;
  sigemptyset(&bus_error);
  sigaddset(&bus_error, SIGBUS);
  pthread_sigmask(SIG_UNBLOCK, &bus_error, &programs_mask);

  Attempt attempt{mapped, {}};
  const bool completed =
      pthread_setspecific(*attempts, &attempt) == 0 && completes(attempt, stores);
  pthread_setspecific(*attempts, nullptr);

  if (!completed || sigismember(&programs_mask, SIGBUS) != 0) {
    pthread_sigmask(SIG_SETMASK, &programs_mask, nullptr);
  }
  return_signal();
  return completed;
}

}  // namespace weft::posix
