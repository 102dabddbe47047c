// Running another launcher as our child. mpirun stays, because srun counts time only in minutes,
// a prterun that hangs ignores SIGTERM, and neither fails when the job's output cannot be written,
// or when it has lost its daemon on another host.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <future>
#include <utility>

#include "cluster/launchers.hpp"
#include "cluster/relay.hpp"
#include "collector/root/cluster_root.hpp"
#include "machine/output.hpp"
#include "machine/streams.hpp"
#include "mca/profile_settings.hpp"
#include "mca/report.hpp"

namespace weft::mpirun {
namespace {

/// Beyond the ranks' own time to obey, for the launcher to reach its hosts and hear back.
constexpr std::chrono::seconds time_to_clean_up{8};

/// How long a hurried end waits for the last output to be taken.
constexpr std::chrono::seconds time_to_flush{2};

/// What a launcher prints is the only sign that it has lost a daemon. The first two are PRRTE's,
/// with and without its help files, and the last is srun's.
constexpr std::array<std::string_view, 3> signs_of_a_lost_daemon{
    "has lost communication with a remote daemon", "    node-died\n",
    "srun: error: Timed out waiting for job step to complete"};

/// If PRRTE sees the remote shell end before the connection does, it prints this on standard output
/// instead, however long the daemon has run.
constexpr std::string_view sign_of_a_failed_daemon = "A daemon failed to report back after being";

/// PRRTE's last words on an aborted job. Its PMIx server may hang after them.
constexpr std::string_view sign_of_the_end = "prterun has exited due to process rank";

/// PRRTE prints these when a rank reads its input slowly, when it has ended before its input,
/// when the remote shell starts quickly, and when news is on its way to a rank that dies. Each
/// follows "[HOST:PID".
constexpr std::array<std::string_view, 4> false_alarms{
    "] PMIX ERROR: PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER in file iof_hnp_receive.c ",
    "] PRTE ERROR: A message is attempting to be sent to a process whose contact information is "
    "unknown in file iof_hnp.c ",
    "] plm:ssh: Warning: setpgid(",
    "] pmix_ptl_base: send_msg: write failed: Connection reset by peer"};

/// The launcher's output on its way through us. Its news come with a SIGCHLD. It lives until the
/// process ends, like the thread of its Output.
struct Passage {
  static void tell(std::atomic<bool>& news) {
    news = true;
    kill(getpid(), SIGCHLD);
  }

  void say(std::string lines) {
    if (flushed) {
      write_all(STDERR_FILENO, lines + "\n");
    } else {
      output.say(std::move(lines));
    }
  }

  void read_errors(std::string_view text) {
    inside_line = !text.ends_with('\n');
    for (const std::string_view sign : signs_of_a_lost_daemon) {
      if (text.find(sign) != std::string_view::npos) {
        daemon_lost = true;
      }
    }
    if (text.find(sign_of_the_end) != std::string_view::npos) {
      tell(job_ended);
    }
  }

  /// PRRTE ends its messages with a zero byte.
  std::atomic<bool> inside_line = false;
  std::atomic<bool> daemon_lost = false;
  std::atomic<bool> daemon_failed = false;
  std::atomic<bool> job_ended = false;
  std::atomic<bool> deadlocked = false;
  std::atomic<bool> lost = false;
  std::atomic<bool> flushed = false;
  std::atomic<bool> file_failed = false;
  Output output{
      [this](Output::Fault fault) { tell(fault == Output::Fault::file ? file_failed : lost); }};
  std::optional<Unframer> unframer;
  /// It is made after the launcher has started, which may be quick to report.
  std::promise<ClusterRoot*> root;
};

/// Returns what the launcher gets for its standard output, which is empty if it may keep ours.
Descriptor take_output(Passage& passage, const Command& command) {
  Output::Reader reader;
  if (command.output.needs_statuses) {
    // The ranks' output goes through relays, so these are the launcher's own words.
    reader = [&passage](std::string_view text) {
      if (text.find(sign_of_a_failed_daemon) != std::string_view::npos) {
        passage.daemon_failed = true;
      }
    };
  } else if (isatty(STDOUT_FILENO) != 0) {
    // A terminal takes all that it is given.
    return {};
  }
  Pipe pipe = make_pipe();
  passage.output.connect(std::move(pipe.reader), {}, reader);
  return std::move(pipe.writer);
}

Descriptor take_errors(Passage& passage, const Command& command) {
  const auto reader = [&passage](std::string_view text) { passage.read_errors(text); };
  if (command.output.is_plain()) {
    Pipe pipe = make_pipe_towards(STDERR_FILENO);
    passage.output.connect(std::move(pipe.reader),
                           {.destination = STDERR_FILENO, .sieve = without_false_alarms}, reader);
    return std::move(pipe.writer);
  }
  // With these srun would cut frames, or keep them from us.
  for (const std::string& name : list_items("SLURM_LABELIO,SLURM_UNBUFFEREDIO,SLURM_STDOUTMODE,"
                                            "SLURM_STDERRMODE,SRUN_OUTPUT,SRUN_ERROR")) {
    unsetenv(name.c_str());
  }
  const auto on_exit = [root = passage.root.get_future().share()](
                           const Origin& origin, std::uint64_t job_id, int wait_status) {
    root.get()->warden().note_exit(
        {job_id, static_cast<std::uint64_t>(origin.rank)},
        fmt::format("rank {}{} on {}", origin.rank, job_label(origin.job), origin.host),
        wait_status);
  };
  Unframer& unframer =
      passage.unframer.emplace(command, passage.output, reader,
                               command.output.needs_statuses ? on_exit : Unframer::ExitReader());
  Pipe pipe = make_pipe();
  passage.output.divert(std::move(pipe.reader),
                        [&unframer](std::string_view bytes) { unframer.take(bytes); });
  return std::move(pipe.writer);
}

pid_t start_child(const LauncherCall& call, const sigset_t& mask, const Command& command,
                  Passage& passage) {
  const Names& words = call.words;
  const Descriptor in =
      call.is_prterun && command.input_rank ? standard_input_in_pieces() : Descriptor();
  const Descriptor out = take_output(passage, command);
  const Descriptor errors = take_errors(passage, command);
  const pid_t child = fork();
  if (child < 0) {
    give_up(failed, "cannot start {}: {}", words.front(), system_reason());
  }
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    dup2(in ? in.get() : STDIN_FILENO, STDIN_FILENO);
    dup2(out ? out.get() : STDOUT_FILENO, STDOUT_FILENO);
    dup2(errors.get(), STDERR_FILENO);
    execute(words.front(), words);
  }
  return child;
}

/// Waits for the last output to be taken, but not for long once a signal or the time limit has
/// come.
void flush(Passage& passage, const sigset_t& awaited, bool hurried) {
  passage.output.finish(
      [&passage] { return passage.unframer ? passage.unframer->exit_codes() : ""; },
      [&passage] { Passage::tell(passage.flushed); });
  if (hurried) {
    alarm(time_to_flush.count());
  }
  while (!passage.flushed) {
    const int number = sigwaitinfo(&awaited, nullptr);
    if (number > 0 && number != SIGCHLD && number != SIGUSR1 && number != SIGUSR2) {
      passage.lost = true;
      return;
    }
  }
}

}  // namespace

std::string without_false_alarms(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    for (const std::string_view words : false_alarms) {
      // A rank may have left a line unfinished before it.
      if (const std::size_t at = line.find(words);
          at != std::string::npos && line.ends_with('\n')) {
        line = line.substr(0, line.rfind('[', at));
      }
    }
    kept += line;
  }
  return kept;
}

void execute(const std::string& path, const Names& words) {
  std::vector<char*> arguments;
  for (const std::string& word : words) {
    arguments.push_back(const_cast<char*>(word.c_str()));
  }
  arguments.push_back(nullptr);
  execvp(path.c_str(), arguments.data());
  give_up(not_executable, "cannot run '{}': {}", path, system_reason());
}

int run_launcher(const LauncherCall& call, const Command& command, RootPort port) {
  const Names& words = call.words;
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
  static Passage& passage = *new Passage;
  const pid_t child = start_child(call, inherited, command, passage);
  // It comes second, as the launcher must not inherit its limit on descriptors.
  static ClusterRoot& root =
      *new ClusterRoot(std::move(port), {},
                       {.stacks = command.stacks,
                        .is_profiled = profile_is_wanted(),
                        .say = [](std::string lines) { passage.say(std::move(lines)); },
                        .end_jobs = [] { Passage::tell(passage.deadlocked); },
                        .has_relays = command.output.needs_statuses});
  passage.root.set_value(&root);
  alarm(command.timeout ? command.timeout->count() : 0);

  std::optional<int> verdict;
  const auto end_with = [&](int status) {
    if (!verdict) {
      verdict = status;
      alarm((command.kill_after + time_to_clean_up).count());
    }
  };
  int ending = 0;
  bool is_last_wait = false;
  while (waitpid(child, &ending, WNOHANG) == 0) {
    if ((passage.lost || passage.deadlocked) && !verdict) {
      root.conclude("");
      kill(child, SIGTERM);
      end_with(failed);
    }
    if (passage.job_ended && !verdict && !std::exchange(is_last_wait, true)) {
      alarm(time_to_clean_up.count());
    }
    siginfo_t details{};
    const int number = sigwaitinfo(&awaited, &details);
    if (number == SIGALRM && (verdict || is_last_wait)) {
      verdict = verdict.value_or(failed);
      warn(fmt::format("{} does not stop, and is killed; ranks may be left", words.front()));
      kill(child, SIGKILL);
    } else if (number == SIGALRM) {
      root.conclude(fmt::format("the job passed its time limit of {} s", command.timeout->count()));
      kill(child, SIGTERM);
      end_with(timed_out);
    } else if (number > 0 && number != SIGCHLD) {
      const bool ends_job = number != SIGUSR1 && number != SIGUSR2;
      if (ends_job && !verdict) {
        number == SIGTERM ? root.note_termination() : root.conclude("");
      }
      // What the terminal sends has reached the launcher already.
      if (details.si_code != SI_KERNEL) {
        kill(child, number);
      }
      if (ends_job) {
        end_with(signalled + number);
      }
    }
  }
  int status = WIFEXITED(ending) ? WEXITSTATUS(ending) : signalled + WTERMSIG(ending);
  alarm(0);
  if (!root.finish_after_launcher(status != 0)) {
    passage.file_failed = true;
  }
  flush(passage, awaited, verdict.has_value());
  if ((passage.daemon_lost || (passage.daemon_failed && root.warden().has_met_ranks())) &&
      !verdict) {
    write_all(STDERR_FILENO, passage.inside_line ? "\n" : "");
    warn(
        fmt::format("the job has failed: {} lost its daemon on one of the hosts, and that host's "
                    "ranks with it. The daemon was killed, or the host is down or cut off",
                    std::filesystem::path(words.front()).filename().string()));
    return status != 0 ? status : failed;
  }
  if (const auto failure = command.output.needs_statuses ? root.warden().judge() : std::nullopt;
      failure && (!verdict || *failure->what() == '\0')) {
    if (*failure->what() != '\0') {
      warn(failure->what());
    }
    return failure->status();
  }
  // prterun takes the status of a spawn that has failed, though its parents have dealt with that.
  if (command.output.needs_statuses && WIFEXITED(ending) && root.warden().has_seen_all_end()) {
    status = 0;
  }
  const bool loss_came_first = status == 0 ? passage.lost || passage.file_failed
                                           : passage.lost && status == signalled + SIGPIPE;
  return verdict.value_or(loss_came_first ? failed : status);
}

}  // namespace weft::mpirun
