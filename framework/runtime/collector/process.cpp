// The end of a process that has called exec is always signalled to its parent. So the collector's
// parent is a go-between that never calls it, has no exit signal, and ends at once.
#include "runtime/collector/process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

#include <array>
#include <csignal>
#include <string_view>
#include <vector>

/// glibc's other name for `clone`. ThreadSanitizer takes any call of the usual one for a fork.
extern "C" int unwatched_clone(int (*function)(void*), void* stack, int flags, void* argument,
                               ...) asm("__clone");

namespace weft::collector {
namespace {

constexpr std::size_t stack_of_go_between = 128 << 10;

/// Tools that are loaded into the program have no business in the collector.
std::vector<char*> environment_for_collector() {
  std::vector<char*> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (!variable.starts_with("LD_PRELOAD=") && !variable.starts_with("LD_AUDIT=")) {
      variables.push_back(*entry);
    }
  }
  variables.push_back(nullptr);
  return variables;
}

/// A launcher waits for whoever holds a rank's pipes, so only the root gets any. A profile's file
/// may be /dev/stdout.
int last_stream_withheld(const Charge& charge) {
  if (!charge.is_root) {
    return STDERR_FILENO;
  }
  return charge.is_profiled ? STDIN_FILENO : STDOUT_FILENO;
}

/// Runs `work` in a process that shares our memory, while this thread waits. Returns false if there
/// can be no such process.
template <class Work>
bool run_in_go_between(Work& work) {
  std::vector<std::byte> stack(stack_of_go_between);
  // No handler of the program's may run there.
  sigset_t all;
  sigset_t earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  const auto enter = [](void* given) {
    (*static_cast<Work*>(given))();
    return 0;
  };
  const pid_t pid =
      unwatched_clone(enter, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &work);
  if (pid > 0) {
    TEMP_FAILURE_RETRY(waitpid(pid, nullptr, __WALL));
  }
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  return pid > 0;
}

}  // namespace

bool adopts_orphans() {
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  return getpid() == 1 || is_subreaper != 0;
}

Process start_process(std::string path, int socket, const Charge& charge) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, starter_descriptor);
  posix_spawn_file_actions_addclosefrom_np(&files, starter_descriptor + 1);
  for (int stream = STDIN_FILENO; stream <= last_stream_withheld(charge); ++stream) {
    posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  }
  // In a session of its own, it outlives what is sent to the rank's group.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  std::string option = role_option;
  const std::array<char*, 3> arguments{path.data(), option.data(), nullptr};
  const std::vector<char*> variables = environment_for_collector();
  Process process;
  auto spawn = [&] {
    pid_t pid = 0;
    process.error =
        posix_spawn(&pid, path.c_str(), &files, &attributes, arguments.data(), variables.data());
    process.pid = process.error == 0 ? pid : 0;
  };
  // valgrind would make a fork of the go-between, and report on its memory too.
  process.is_child = RUNNING_ON_VALGRIND != 0 || adopts_orphans() || !run_in_go_between(spawn);
  if (process.is_child) {
    spawn();
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return process;
}

void reap(const Process& process, bool has_answered) {
  if (process.is_child && waitpid(process.pid, nullptr, WNOHANG) == 0) {
    // One that hangs in its file system may not even die.
    kill(process.pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(process.pid, nullptr, has_answered ? 0 : WNOHANG));
  }
}

}  // namespace weft::collector
