// Setting the trap for other MPI libraries, and reading what it has caught.
#include "machine/trap.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <utility>
#include <weft/process.hpp>

#include "mca/report.hpp"
#include "open_mpi/protocol.hpp"
#include "support/prefix.hpp"
#include "system/abi_names.hpp"
#include "system/rank_variables.hpp"

namespace weft::mpirun {

Trap::Trap(std::string abi) : abi_(std::move(abi)) {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
  const Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  // Both stay clear of the numbers that shell scripts use.
  ours_ = Descriptor(fcntl(ours.get(), F_DUPFD_CLOEXEC, 10));
  theirs_ = Descriptor(fcntl(theirs.get(), F_DUPFD, 10));
}

void Trap::set_in(Environment& environment) const {
  struct stat facts {};
  fstat(theirs_.get(), &facts);
  environment["PMI_FD"] = environment[own_pmi_variable] = std::to_string(theirs_.get());
  environment[trap_inode_variable] = std::to_string(facts.st_ino);
  environment[trap_job_variable] = environment["PMIX_NAMESPACE"];
  environment[trap_protocol_variable] = "1";

  // An Open MPI that cannot load the component, as in a container, stops and prints this name.
  environment[trap_component_variable] = WEFT_TRAP_COMPONENT;
  // Open MPI 4 reads no further than a folder that is missing, as the user's default one may be.
  const std::string ours = installation_prefix() + trap_folder;
  std::string& folders = environment[trap_folders_variable];
  folders = folders.empty() ? fmt::format("SYSTEM_DEFAULT:{}:USER_DEFAULT", ours)
                            : fmt::format("{}:{}", ours, folders);
}

std::string Trap::complaint() const {
  std::string words(longest_complaint, '\0');
  words.resize(std::max<ssize_t>(recv(ours_.get(), words.data(), words.size(), MSG_DONTWAIT), 0));
  const bool is_open_mpi = words.starts_with(complaint_mark);
  const std::string problem =
      is_open_mpi ? words.substr(complaint_mark.size())
                  : "the program has started MPICH itself, whose ranks cannot find each other "
                    "here; rebuild it with Weft's compiler wrappers";
  const Abi& abi = is_open_mpi ? open_mpi_abi : mpich_abi;
  if (abi_ != "any" && abi_ != abi.option) {
    return fmt::format("{}, or leave out '--abi {}'", problem, abi_);
  }
  return fmt::format(
      "{0}. Weft takes the place only of a shared library whose name it knows, in a process that "
      "keeps LD_AUDIT and can see {1}. Under a tool that wraps malloc, as heaptrack does, a "
      "DT_RPATH can also lead past Weft; then try '-x LD_PRELOAD={1}{2}{3}'",
      problem, installation_prefix(), abi.folder, abi.library);
}

void Trap::set_for_this_process(void (*on_orphaned)()) {
  const pid_t rank = getpid();
  const Descriptor rank_descriptor = open_process(rank);
  const Descriptor daemon_descriptor = open_process(getppid());
  // The watcher is a grandchild, since the program may wait for all of its children.
  if (const pid_t child = fork(); child == 0) {
    if (fork() == 0 && watch(rank, rank_descriptor.get(), daemon_descriptor.get())) {
      kill(rank, SIGKILL);
      on_orphaned();
    }
    _exit(0);
  } else if (child > 0) {
    waitpid(child, nullptr, 0);
  }

  Environment environment = read_environment(environ);
  set_in(environment);
  adopt_environment(environment);
}

/// Before Linux 5.3 there are no such descriptors, and the trap's closing shows the rank's end.
bool Trap::watch(pid_t rank, int rank_descriptor, int daemon_descriptor) {
  theirs_ = Descriptor();
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  // The launcher sends the program's signals to the whole group.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);

  std::array<pollfd, 3> awaited{
      {{ours_.get(), POLLIN, 0}, {rank_descriptor, POLLIN, 0}, {daemon_descriptor, POLLIN, 0}}};
  while (poll(awaited.data(), awaited.size(), -1) < 0 && errno == EINTR) {
  }
  const bool rank_lives = awaited[1].revents == 0;
  if (char first = 0; recv(ours_.get(), &first, 1, MSG_PEEK | MSG_DONTWAIT) == 1) {
    warn(complaint());
    if (rank_lives) {
      kill(rank, SIGKILL);
    }
  }
  // Looked at again, since both may have ended, in order, between the two looks of that poll.
  return awaited[2].revents != 0 && poll(&awaited[1], 1, 0) == 0;
}

}  // namespace weft::mpirun
