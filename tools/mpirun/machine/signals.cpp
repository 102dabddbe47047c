// The signals that mpirun acts on, as a descriptor.
#include "machine/signals.hpp"

#include <sys/signalfd.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "command/command.hpp"

namespace weft::mpirun {

Signals::Signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int number :
       {SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, SIGCONT}) {
    // A shell starts background commands with SIGINT ignored, and ranks would inherit that. Under
    // nohup, SIGHUP is meant to stay ignored.
    if (std::signal(number, SIG_DFL) == SIG_IGN && number == SIGHUP) {
      std::signal(number, SIG_IGN);
    } else {
      sigaddset(&set, number);
    }
  }
  descriptor_ = Descriptor(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor_) {
    give_up(failed, "cannot watch for signals: {}", system_reason());
  }
  // These become errors from read and write. Ignoring them would be inherited by the ranks.
  for (const int number : {SIGTTIN, SIGTTOU}) {
    sigaddset(&set, number);
  }
  sigprocmask(SIG_BLOCK, &set, nullptr);
}

std::optional<int> Signals::next() {
  signalfd_siginfo details{};
  if (read(descriptor_.get(), &details, sizeof details) != sizeof details) {
    return std::nullopt;
  }
  return details.ssi_signo;
}

std::string signal_name(int number) {
  const char* name = sigabbrev_np(number);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", number);
}

std::string describe_death(int wait_status) {
  const int number = WTERMSIG(wait_status);
  std::string text = fmt::format("was killed by {} ({})", signal_name(number), strsignal(number));
  if (WCOREDUMP(wait_status)) {
    text += " and dumped core";
  }
  if (number == SIGKILL) {
    text += "; if nobody sent that, the system ran out of memory";
  }
  return text;
}

}  // namespace weft::mpirun
