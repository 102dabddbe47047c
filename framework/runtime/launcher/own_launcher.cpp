// `mpirun --serve-singleton` registers us as a job of one rank, and sends over a socket the
// variables that such a rank is started with. The end of the socket tells it that we have gone.
#include "runtime/launcher/own_launcher.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <weft/descriptor.hpp>
#include <weft/error.hpp>
#include <weft/library_start.hpp>

#include "runtime/collector/collector.hpp"
#include "runtime/launcher/launcher.hpp"
#include "support/prefix.hpp"
#include "support/text.hpp"

namespace weft::launcher {
namespace {

struct OwnLauncher {
  pid_t pid = 0;
  pid_t owner = 0;  ///< A fork of ours inherits the exit handler.
  int socket = -1;
};
constinit OwnLauncher own_launcher;

/// The profiles of the jobs that it runs go to this process's root, and not to an outer job's.
Names environment_for_mpirun() {
  const std::string root_setting = std::string(collector::root_variable) + "=";
  Names variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(root_setting)) {
      variables.emplace_back(*entry);
    }
  }
  if (const std::optional<std::string> root = collector::root_address()) {
    variables.push_back(root_setting + *root);
  }
  return variables;
}

pid_t start_mpirun(std::string path, int socket) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, 3);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, 4);
  // In a group of its own, it leaves the terminal's signals to us.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::string option = "--serve-singleton=3";
  const std::array<char*, 3> arguments{path.data(), option.data(), nullptr};
  Names variables = environment_for_mpirun();
  std::vector<char*> environment(variables.size() + 1);
  std::ranges::transform(variables, environment.begin(), [](std::string& it) { return it.data(); });
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, path.c_str(), &files, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    fail(WEFT_ERR_SPAWN, "spawning with no launcher needs {}: {}", path, system_reason(error));
  }
  return pid;
}

/// Lines of NAME=VALUE, and then an empty one. Returns none if mpirun ends first.
Names read_variables(int socket) {
  std::string text;
  std::array<char, 4096> bytes{};
  while (!text.ends_with("\n\n")) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(socket, bytes.data(), bytes.size()));
    if (count <= 0) {
      return {};
    }
    text.append(bytes.data(), count);
  }
  return list_items(text, '\n');
}

int await_mpirun() {
  int status = 0;
  const bool reaped = TEMP_FAILURE_RETRY(waitpid(own_launcher.pid, &status, 0)) > 0;
  return reaped && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void dismiss_mpirun() {
  if (getpid() == own_launcher.owner) {
    ignore_loss();
    std::fflush(stdout);
    shutdown(own_launcher.socket, SHUT_RDWR);
    await_mpirun();
  }
}

}  // namespace

void start_own_launcher() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail(WEFT_ERR_SPAWN, "cannot make a socket for mpirun: {}", system_reason());
  }
  Descriptor ours(ends[0]);
  const std::string path = installation_prefix() + "/bin/mpirun";
  own_launcher.pid = start_mpirun(path, Descriptor(ends[1]).get());

  const Names variables = read_variables(ours.get());
  if (variables.empty()) {
    fail(WEFT_ERR_SPAWN, "{} ended with status {}", path, await_mpirun());
  }
  // PMIx reads the environment, which the program must find as it left it.
  const LibraryStart lent(variables);
  connect(await_mpirun);
  own_launcher.owner = getpid();
  own_launcher.socket = ours.release();
  std::atexit(dismiss_mpirun);
}

}  // namespace weft::launcher
