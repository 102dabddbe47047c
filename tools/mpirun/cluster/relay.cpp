// The relay beside a rank. It is the rank's parent, so the launcher hears of the rank's end only
// after its last output.
#include "cluster/relay.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <thread>
#include <weft/naming.hpp>

#include "cluster/allocation.hpp"
#include "cluster/cluster.hpp"
#include "cluster/launchers.hpp"
#include "command/hosts.hpp"
#include "machine/process.hpp"
#include "machine/streams.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "support/prefix.hpp"

namespace weft::mpirun {
namespace {

constexpr std::chrono::milliseconds time_for_line{250};
constexpr std::size_t read_size = 16 << 10;
/// So many reads empty even an enlarged pipe.
constexpr int last_reads = 64;

std::string variable_or(const char* name, const char* otherwise) {
  const std::string text = variable_text(name);
  return text.empty() ? otherwise : text;
}

/// PRRTE numbers its jobs, as in "prterun-alpha-77@2". Slurm has only one.
std::string own_job() {
  const std::string name = variable_text("PMIX_NAMESPACE");
  const std::size_t at = name.rfind('@');
  return at == std::string::npos ? "1" : name.substr(at + 1);
}

class FrameWriter {
 public:
  FrameWriter(Descriptor output, Descriptor errors)
      : head_(fmt::format("{}{} {} ", frame_mark, own_job(), variable_or("PMIX_RANK", "0"))),
        pipes_{std::move(output), std::move(errors)} {
    for (const Descriptor& pipe : pipes_) {
      fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
    }
  }

  void send(FrameKind kind, std::string_view bytes) const {
    std::string frames;
    do {
      const std::size_t end = frames.size() + frame_size;
      frames += fmt::format("{}{} ", head_, static_cast<char>(kind));
      // An escaped byte, the text's end and the line's must fit.
      for (; !bytes.empty() && frames.size() + 4 <= end; bytes.remove_prefix(1)) {
        if (const std::size_t at = escaped_bytes.find(bytes.front()); at != std::string::npos) {
          frames += {'\\', escape_letters[at]};
        } else {
          frames += bytes.front();
        }
      }
      frames += frame_end;
      frames.resize(end - 1, ' ');
      frames += '\n';
    } while (!bytes.empty());
    write_all(STDERR_FILENO, frames);
  }

  /// Until there are bytes, or `other` is readable.
  void wait(int other) {
    std::array<pollfd, 3> awaited{
        {{pipes_[0].get(), POLLIN, 0}, {pipes_[1].get(), POLLIN, 0}, {other, POLLIN, 0}}};
    const Clock::time_point due = std::min(line_due_[0], line_due_[1]);
    int timeout = -1;
    if (due != never) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(due - Clock::now());
      timeout = static_cast<int>(std::max<long>(left.count(), 0));
    }
    if (poll(awaited.data(), awaited.size(), timeout) == 0) {
      send(FrameKind::pause, {});
      line_due_ = {never, never};
    }
  }

  /// Returns whether there were any bytes.
  bool pass_on() {
    const bool had_output = pass_on(0, FrameKind::output);
    return pass_on(1, FrameKind::errors) || had_output;
  }

  bool is_open() const { return pipes_[0] || pipes_[1]; }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point never = Clock::time_point::max();

  bool pass_on(int stream, FrameKind kind) {
    Descriptor& pipe = pipes_[stream];
    const ssize_t count = pipe ? read(pipe.get(), bytes_.data(), bytes_.size()) : 0;
    if (count > 0) {
      const std::string_view bytes(bytes_.data(), count);
      send(kind, bytes);
      if (bytes.ends_with('\n')) {
        line_due_[stream] = never;
      } else if (line_due_[stream] == never || bytes.find('\n') != std::string::npos) {
        line_due_[stream] = Clock::now() + time_for_line;
      }
    } else if (pipe && (count == 0 || errno != EAGAIN)) {
      send(kind, {});
      pipe = {};
    }
    return count > 0;
  }

  std::string head_;
  std::array<Descriptor, 2> pipes_;
  /// When an unfinished line is to be shown.
  std::array<Clock::time_point, 2> line_due_{never, never};
  std::array<char, read_size> bytes_{};
};

/// What was written before the relay began, as by the dynamic loader, would shift the frames.
void await_empty_pipe() {
  constexpr int most_looks = 1000;
  int unread = 0;
  for (int look = 0;
       look < most_looks && ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread > 0; ++look) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

int relay_until_exit(FrameWriter& relay, pid_t rank) {
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  const Descriptor news(signalfd(-1, &child_signal, SFD_NONBLOCK));
  int wait_status = 0;
  while (waitpid(rank, &wait_status, WNOHANG) == 0) {
    relay.wait(news.get());
    relay.pass_on();
    signalfd_siginfo details{};
    std::ignore = read(news.get(), &details, sizeof details);
  }
  for (int round = 0; round < last_reads && relay.pass_on(); ++round) {
  }
  return wait_status;
}

[[noreturn]] void end_as(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    // Our core would replace the rank's.
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(WTERMSIG(wait_status), SIG_DFL);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(wait_status));
    sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
    raise(WTERMSIG(wait_status));
  }
  _exit(WEXITSTATUS(wait_status));
}

[[noreturn]] void serve(FrameWriter relay, pid_t rank) {
  close(STDIN_FILENO);
  await_empty_pipe();
  relay.send(
      FrameKind::start,
      fmt::format("{} {} {} {}", variable_or("OMPI_COMM_WORLD_SIZE", "1"), rank,
                  is_slurm_task() ? variable_or("SLURM_NODEID", "-1") : "-1", own_host_name()));
  const int wait_status = relay_until_exit(relay, rank);
  relay.send(FrameKind::exit,
             fmt::format("{} {}", wait_status, stable_hash(variable_text("PMIX_NAMESPACE"))));
  // What the rank has left running may still write, for as long as the launcher lets it.
  if (relay.is_open() && fork() == 0) {
    while (relay.is_open()) {
      relay.wait(-1);
      relay.pass_on();
    }
    _exit(0);
  }
  // PRRTE 3.0 counts a rank twice that exits with another status than 0, and then ends too early.
  if (wait_status != 0 && !variable_text(recovery_variable).empty()) {
    await_empty_pipe();
    raise(SIGKILL);
  }
  if (wait_status != 0) {
    std::this_thread::sleep_for(time_for_relays);
  }
  end_as(wait_status);
}

}  // namespace

void start_relay(bool merge_errors) {
  Pipe output = make_pipe();
  Pipe errors = merge_errors ? Pipe() : make_pipe();
  // The launcher sends the program's signals to the whole group.
  sigset_t all;
  sigset_t inherited;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &inherited);
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  const pid_t rank = fork();
  if (rank < 0) {
    give_up(failed, "cannot start a process to relay output: {}", system_reason());
  }
  if (rank > 0) {
    output.writer = {};
    errors.writer = {};
    serve({std::move(output.reader), std::move(errors.reader)}, rank);
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) {
    _exit(failed);
  }
  sigprocmask(SIG_SETMASK, &inherited, nullptr);
  dup2(output.writer.get(), STDOUT_FILENO);
  dup2((merge_errors ? output : errors).writer.get(), STDERR_FILENO);
  setenv(relay_variable, "1", 1);
}

std::vector<Assignment> relay_parameters(const Command& command) {
  // PRRTE splits the value at blanks.
  if (command.output.is_plain() || installation_prefix().find(' ') != std::string::npos) {
    return {};
  }
  return {{"odls_base_exec_agent",
           fmt::format("{}/bin/mpirun {} {}", installation_prefix(), relay_spawned_option,
                       command.output.merge_errors ? "merged" : "apart")}};
}

void relay_spawned(const Names& words) {
  if (words.size() < 2) {
    give_up(wrong_usage, "{} needs a program", relay_spawned_option);
  }
  const Program program{.arguments = {words.begin() + 1, words.end()}};
  const std::string path = find_program(program, read_environment(environ));
  // The first job's ranks start their own.
  if (words.size() == 2 || words[2] != start_rank_option) {
    start_relay(words.front() == "merged");
  }
  execute(path, program.arguments);
}

}  // namespace weft::mpirun
