// Finding a program, and starting it as a process.
#include "machine/process.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstring>
#include <memory>

#include "support/text.hpp"

namespace weft::mpirun {
namespace {

std::string absolute(const std::string& path, const std::string& folder) {
  return path.starts_with('/') || folder.empty() ? path : folder + "/" + path;
}

std::string current_folder() {
  std::array<char, PATH_MAX> path{};
  return getcwd(path.data(), path.size()) != nullptr ? path.data() : "";
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) {
    pointers.push_back(const_cast<char*>(word.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

/// All that the child of a vfork needs, since it shares our memory and must not allocate.
struct Birth {
  const ProcessPlan& plan;
  std::vector<char*> arguments;
  std::vector<char*> variables;
  std::vector<cpu_set_t> mask;
  const rlimit& limit;
  const std::vector<int>& inherited;
  pid_t parent;
  volatile int error = 0;
};

[[noreturn]] void become_program(Birth& birth) {
  // In a group of its own, a rank gets a terminal's signals once, from us. It stays in our session
  // because Linux schedules each session as a unit, and a yield would not reach the other ranks.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Under Yama this lets our reader of stacks in. Without Yama it fails, harmlessly.
  prctl(PR_SET_PTRACER, birth.parent, 0, 0, 0);
  if (getppid() != birth.parent) {
    _exit(failed);
  }
  for (int stream = 0; stream < 3; ++stream) {
    dup2(birth.plan.standard_streams[stream], stream);
  }
  // PMIx does not mark its sockets.
  close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
  for (const int descriptor : birth.inherited) {
    fcntl(descriptor, F_SETFD, 0);
  }
  setrlimit(RLIMIT_NOFILE, &birth.limit);
  if (!birth.mask.empty()) {
    sched_setaffinity(0, birth.mask.size() * sizeof(cpu_set_t), birth.mask.data());
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const std::string& directory = birth.plan.program.directory;
  if (directory.empty() || chdir(directory.c_str()) == 0) {
    execvpe(birth.plan.path.c_str(), birth.arguments.data(), birth.variables.data());
  }
  birth.error = errno;
  _exit(not_executable);
}

/// Unlike fork, vfork copies no page tables, and hands back the reason for a failure.
[[gnu::noinline]] pid_t give_birth(Birth& birth) {
  const pid_t pid = vfork();
  if (pid == 0) {
    become_program(birth);
  }
  return pid;
}

}  // namespace

std::vector<int> open_descriptors() {
  std::vector<int> found;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/fd"), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    if (const int number = std::atoi(entry->d_name); number > 2 && number != dirfd(folder.get())) {
      found.push_back(number);
    }
  }
  return found;
}

Environment read_environment(const char* const* variables) {
  Environment environment;
  for (; variables != nullptr && *variables != nullptr; ++variables) {
    if (const char* equals = std::strchr(*variables, '=')) {
      environment.emplace(std::string(*variables, equals), equals + 1);
    }
  }
  return environment;
}

void adopt_environment(const Environment& environment) {
  clearenv();
  for (const auto& [name, value] : environment) {
    setenv(name.c_str(), value.c_str(), 1);
  }
}

std::string find_program(const Program& program, const Environment& environment) {
  const std::string& name = program.arguments.front();
  const std::string here = current_folder();
  const std::string directory =
      program.directory.empty() ? here : absolute(program.directory, here);
  if (!program.directory.empty() && access((directory + "/.").c_str(), X_OK) != 0) {
    give_up(failed, "cannot run '{}' in {}: {}", name, program.directory, system_reason());
  }

  std::vector<std::string> folders = list_items(program.search_path, ':');
  if (name.find('/') == std::string::npos) {
    const auto path = environment.find("PATH");
    for (std::string& folder :
         list_items(path != environment.end() ? path->second : "/usr/bin:/bin", ':')) {
      folders.push_back(std::move(folder));
    }
  }
  folders.push_back(directory);
  folders.push_back(here);

  std::string unusable;
  for (const std::string& folder : folders) {
    std::string path = absolute(name, absolute(folder, here));
    struct stat facts {};
    if (name.empty() || stat(path.c_str(), &facts) != 0) {
      continue;
    }
    if (S_ISREG(facts.st_mode) && access(path.c_str(), X_OK) == 0) {
      return path;
    }
    unusable = S_ISDIR(facts.st_mode) ? "it is a folder" : "it is not executable";
  }
  if (!unusable.empty()) {
    give_up(not_executable, "cannot run '{}': {}", name, unusable);
  }
  give_up(not_found, "cannot run '{}': no such program{}", name,
          name.find('/') == std::string::npos ? " in PATH or the working directory" : "");
}

ProcessStarter::ProcessStarter() {
  inherited_descriptors_ = open_descriptors();
  std::erase_if(inherited_descriptors_,
                [](int descriptor) { return (fcntl(descriptor, F_GETFD) & FD_CLOEXEC) != 0; });
  getrlimit(RLIMIT_NOFILE, &inherited_limit_);
  const rlimit raised{inherited_limit_.rlim_max, inherited_limit_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
}

pid_t ProcessStarter::start(const ProcessPlan& plan) const {
  std::vector<std::string> variables;
  variables.reserve(plan.environment.size());
  for (const auto& [name, value] : plan.environment) {
    variables.emplace_back(name).append("=").append(value);
  }
  Birth birth{.plan = plan,
              .arguments = pointers_to(plan.program.arguments),
              .variables = pointers_to(variables),
              .limit = inherited_limit_,
              .inherited = inherited_descriptors_,
              .parent = getpid()};
  if (!plan.cpus.empty()) {
    birth.mask.resize(plan.cpus.back() / CPU_SETSIZE + 1);
    for (const int cpu : plan.cpus) {
      CPU_SET_S(cpu, birth.mask.size() * sizeof(cpu_set_t), birth.mask.data());
    }
  }

  const pid_t pid = give_birth(birth);
  const std::string& name = plan.program.arguments.front();
  if (pid < 0) {
    give_up(failed, "cannot start another process for '{}': {}; check 'ulimit -u'", name,
            system_reason());
  }
  if (const int error = birth.error; error != 0) {
    waitpid(pid, nullptr, 0);
    if (error == ENOENT) {
      give_up(not_found, "cannot run '{}': the interpreter that it names does not exist", name);
    }
    give_up(not_executable, "cannot run '{}': {}", name, system_reason(error));
  }
  return pid;
}

}  // namespace weft::mpirun
