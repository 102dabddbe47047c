// Threads are asked to halt without waiting for each, since on a busy machine one halts only when
// it next gets a CPU.
#include "stacks/capture.hpp"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>
#include <sstream>
#include <weft/error.hpp>

#include "ps/process_facts.hpp"
#include "system/threads.hpp"

namespace weft::ps {
namespace {

using mpirun::facts_of;

constexpr std::uint64_t most_bytes_copied = 128 * 1024;
/// A function that calls no other may keep data below the stack pointer.
constexpr std::uint64_t red_zone = 128;

std::string why_forbidden(pid_t thread, int error) {
  const std::optional<mpirun::ProcessFacts> facts = facts_of(thread);
  if (!facts || facts->has_ended()) {
    return "it has ended";
  }
  if (facts->tracer != 0) {
    const std::optional<mpirun::ProcessFacts> tracer = facts_of(facts->tracer);
    return fmt::format("{} is attached to it", tracer ? tracer->name : "a debugger");
  }
  if (facts->user != geteuid()) {
    return "it runs as another user";
  }
  if (struct stat file{};
      stat(fmt::format("/proc/{}/mem", thread).c_str(), &file) == 0 && file.st_uid != facts->user) {
    return "it is not dumpable, as after PR_SET_DUMPABLE, or if its file is setuid or unreadable";
  }
  int scope = 0;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
  const bool filtered = prctl(PR_GET_SECCOMP) > 0;
  if (scope > (filtered ? 1 : 0)) {
    return fmt::format("kernel.yama.ptrace_scope is {}, which forbids it", scope);
  }
  return filtered ? "a seccomp filter, as of a container, forbids ptrace"
                  : fmt::format("the system forbids tracing it: {}", system_reason(error));
}

ProcessCapture open_process(pid_t pid) {
  ProcessCapture process{.pid = pid};
  for (const pid_t thread : mpirun::threads_of(pid)) {
    if (const auto facts = facts_of(thread);
        facts && !facts->has_ended() && (thread == pid || !is_library_thread(pid, thread))) {
      process.threads.push_back({.thread = thread});
    }
  }
  if (process.threads.empty()) {
    process.obstacle = "it has ended";
    return process;
  }
  const pid_t viewer = process.viewer();
  process.memory = Descriptor(open(fmt::format("/proc/{}/mem", viewer).c_str(), O_RDONLY));
  if (!process.memory || stack_pointer_number() < 0) {
    process.obstacle = process.memory ? "Weft cannot read stacks on this kind of CPU"
                                      : why_forbidden(viewer, errno);
    process.threads.clear();
    return process;
  }
  std::istringstream mappings(mpirun::proc_file(viewer, "maps"));
  for (std::string line; std::getline(mappings, line);) {
    process.ends.push_back(std::strtoull(line.c_str() + line.find('-') + 1, nullptr, 16));
  }
  return process;
}

/// It reads nothing beyond the stack's own mapping, where a device's memory may lie.
void copy_stack(const ProcessCapture& process, ThreadCapture& thread, const Registers& registers) {
  thread.registers = registers;
  thread.start = registers.stack_pointer - red_zone;
  const auto end = std::ranges::upper_bound(process.ends, registers.stack_pointer);
  thread.stack.resize(end == process.ends.end() ? 0
                                                : std::min(*end - thread.start, most_bytes_copied));
  const ssize_t count = pread(process.memory.get(), thread.stack.data(), thread.stack.size(),
                              static_cast<off_t>(thread.start));
  thread.stack.resize(std::max<ssize_t>(count, 0));
}

class Halts {
 public:
  /// What can be had without a halt is taken first, in case there is none.
  void begin(const ProcessCapture& process, ThreadCapture& thread) {
    const std::optional<Sleep> sleep = sleep_of(thread.thread);
    if (sleep) {
      copy_stack(process, thread, sleep->registers);
    }
    const std::optional<mpirun::ProcessFacts> facts = facts_of(thread.thread);
    const char state = facts ? facts->state : '?';
    if (sleep && state == 'D') {
      thread.obstacle = "it is in a system call that cannot be interrupted";
    } else if (sleep && !sleep->survives_halt && state != 'T' && state != 't') {
      thread.obstacle = "a halt would disturb its system call";
    } else if (begin_halt(thread.thread)) {
      thread.obstacle = "it did not halt in time";
      awaited_[thread.thread] = {&process, &thread};
    } else {
      thread.obstacle = why_forbidden(thread.thread, errno);
    }
  }

  void serve_those_halted() {
    int status = 0;
    for (pid_t halted = 0; (halted = waitpid(-1, &status, __WALL | WNOHANG)) > 0;) {
      const auto found = awaited_.extract(halted);
      if (const std::optional<Registers> registers = registers_of_halted(halted);
          found && registers) {
        copy_stack(*found.mapped().process, *found.mapped().thread, *registers);
        found.mapped().thread->obstacle.clear();
      }
      if (WIFSTOPPED(status)) {
        end_halt(halted, status);
      }
    }
  }

  bool are_over() const { return awaited_.empty(); }

 private:
  struct Subject {
    const ProcessCapture* process;
    ThreadCapture* thread;
  };

  std::map<pid_t, Subject> awaited_;
};

}  // namespace

std::vector<ProcessCapture> capture(std::span<const pid_t> pids, mpirun::Deadline deadline) {
  std::vector<ProcessCapture> processes;
  processes.reserve(pids.size());
  for (const pid_t pid : pids) {
    processes.push_back(open_process(pid));
  }
  Halts halts;
  for (ProcessCapture& process : processes) {
    for (ThreadCapture& thread : process.threads) {
      halts.begin(process, thread);
      halts.serve_those_halted();
    }
  }
  sigset_t news;
  sigemptyset(&news);
  sigaddset(&news, SIGCHLD);
  while (!halts.are_over() && std::chrono::steady_clock::now() < deadline) {
    constexpr timespec moment{0, 10'000'000};
    sigtimedwait(&news, nullptr, &moment);
    halts.serve_those_halted();
  }
  return processes;
}

void release_latecomers() {
  Halts().serve_those_halted();
}

}  // namespace weft::ps
