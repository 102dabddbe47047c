// The reader ends by itself when its time is up, and the kernel then lets go of every thread.
#include "stacks/reader.hpp"

#include <sys/prctl.h>
#include <sys/time.h>

#include <csignal>
#include <cstdio>

#include "ps/dialogue.hpp"
#include "ps/process_facts.hpp"
#include "stacks/naming.hpp"

namespace weft::ps {
namespace {

void limit_own_life(std::chrono::milliseconds time) {
  // A terminal must not stop us while we hold a rank.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int number : {SIGALRM, SIGCHLD, SIGPIPE}) {
    std::signal(number, SIG_DFL);
  }
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGCHLD);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  const itimerval timer{.it_value = {time.count() / 1000, time.count() % 1000 * 1000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

/// A rank names its process only in MPI_Init, and not at all from another PID namespace. Its
/// monitor then knows only the script or the container's runtime that it has started.
pid_t program_behind(pid_t pid) {
  if (!mpirun::has_loaded_weft(pid)) {
    for (const pid_t descendant : mpirun::descendants_of(pid)) {
      if (mpirun::has_loaded_weft(descendant)) {
        return descendant;
      }
    }
  }
  return pid;
}

mpirun::ProcessStacks stacks_of(const ProcessCapture& process, FrameNamer& namer) {
  mpirun::ProcessStacks stacks{.pid = process.pid, .why_none = process.obstacle};
  if (process.threads.empty()) {
    return stacks;
  }
  Unwinder unwinder(process);
  for (const ThreadCapture& thread : process.threads) {
    const Unwound unwound = unwinder.unwind(thread);
    const std::string problem = !thread.obstacle.empty() ? thread.obstacle
                                : unwound.calls.empty()  ? "it has ended"
                                                        : "they are too many, or cannot be unwound";
    stacks.threads.push_back(
        {thread.thread, namer.frames_of(unwound), unwound.whole ? "" : problem});
    release_latecomers();
  }
  return stacks;
}

}  // namespace

void read_stacks_for_monitor(std::span<const std::string> words) {
  const std::chrono::milliseconds time(words.empty() ? 0 : std::atol(words.front().c_str()));
  if (time.count() <= 0) {
    throw std::invalid_argument(fmt::format("{} is for mpirun's use", mpirun::read_stacks_option));
  }
  limit_own_life(time);
  std::vector<pid_t> pids;
  for (const std::string& word : words.subspan(1)) {
    pids.push_back(program_behind(std::atoi(word.c_str())));
  }
  FrameNamer namer;
  for (const ProcessCapture& process : capture(pids, mpirun::deadline_in(time / 3))) {
    const std::string bytes = encode(stacks_of(process, namer));
    std::fwrite(bytes.data(), 1, bytes.size(), stdout);
    std::fflush(stdout);
  }
}

}  // namespace weft::ps
