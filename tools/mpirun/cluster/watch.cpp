// Running another launcher as our child. mpirun stays, because srun counts time only in minutes,
// and a prterun that hangs ignores SIGTERM.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cluster/launchers.hpp"
#include "mca/report.hpp"

namespace weft::mpirun {
namespace {

/// Beyond the ranks' own time to obey, for the launcher to reach its hosts and hear back.
constexpr std::chrono::seconds time_to_clean_up{8};

pid_t start_child(const Names& words, const sigset_t& mask) {
  const pid_t child = fork();
  if (child < 0) {
    give_up(failed, "cannot start {}: {}", words.front(), system_reason());
  }
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    execute(words.front(), words);
  }
  return child;
}

}  // namespace

void execute(const std::string& path, const Names& words) {
  std::vector<char*> arguments;
  for (const std::string& word : words) {
    arguments.push_back(const_cast<char*>(word.c_str()));
  }
  arguments.push_back(nullptr);
  execvp(path.c_str(), arguments.data());
  give_up(not_executable, "cannot run '{}': {}", path, system_reason());
}

int run_launcher(const Names& words, const Command& command) {
  sigset_t awaited;
  sigset_t inherited;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    // A signal that we were told to ignore, as by nohup, stays ignored.
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN || number == SIGCHLD || number == SIGALRM) {
      sigaddset(&awaited, number);
    }
  }
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited, &inherited);
  const pid_t child = start_child(words, inherited);
  alarm(command.timeout ? command.timeout->count() : 0);

  std::optional<int> verdict;
  const auto end_with = [&](int status) {
    if (!verdict) {
      verdict = status;
      alarm((command.kill_after + time_to_clean_up).count());
    }
  };
  int ending = 0;
  while (waitpid(child, &ending, WNOHANG) == 0) {
    siginfo_t details{};
    const int number = sigwaitinfo(&awaited, &details);
    if (number == SIGALRM && verdict) {
      warn(fmt::format("{} does not stop, and is killed; ranks may be left", words.front()));
      kill(child, SIGKILL);
    } else if (number == SIGALRM) {
      warn("the job has passed its time limit, and is ended");
      kill(child, SIGTERM);
      end_with(timed_out);
    } else if (number > 0 && number != SIGCHLD) {
      // What the terminal sends has reached the launcher already.
      if (details.si_code != SI_KERNEL) {
        kill(child, number);
      }
      if (number != SIGUSR1 && number != SIGUSR2) {
        end_with(signalled + number);
      }
    }
  }
  return verdict.value_or(WIFEXITED(ending) ? WEXITSTATUS(ending) : signalled + WTERMSIG(ending));
}

}  // namespace weft::mpirun
