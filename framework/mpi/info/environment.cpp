// What MPI_INFO_ENV and MPI_Info_create_env say about this process.
#include "mpi/info/environment.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <fstream>

#include "calls/info.hpp"
#include "mca/settings.hpp"
#include "mpi/base/thread_level.hpp"
#include "mpi/info/lifecycle.hpp"
#include "runtime/launcher/job.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// Is kept, because once MPI runs, another thread may be adding to the parameters.
constinit Immortal<std::optional<std::string>> handler_at_start;

std::vector<std::string> own_command_line() {
  std::vector<std::string> words;
  std::ifstream file("/proc/self/cmdline");
  for (std::string word; std::getline(file, word, '\0');) {
    words.push_back(word);
  }
  return words;
}

/// Only what is known before MPI_Init, so that the answer does not depend on when it is asked for.
Ref<Info> describe_process(const std::vector<std::string>& command_line) {
  Ref<Info> info = make_ref<Info>();
  if (!command_line.empty()) {
    info->set("command", command_line[0]);
  }
  if (command_line.size() > 1) {
    std::string arguments = command_line[1];
    for (std::size_t index = 2; index < command_line.size(); ++index) {
      arguments.append(" ").append(command_line[index]);
    }
    info->set("argv", arguments);
  }
  if (const char* ranks = std::getenv("OMPI_COMM_WORLD_SIZE")) {
    info->set("maxprocs", ranks);
  }
  if (utsname machine{}; uname(&machine) == 0) {
    info->set("host", machine.nodename);
    info->set("arch", machine.machine);
  }
  if (std::array<char, PATH_MAX> folder{}; getcwd(folder.data(), folder.size()) != nullptr) {
    info->set("wdir", folder.data());
  }
  info->set("mpi_initial_errhandler",
            *handler_at_start ? **handler_at_start : text_setting("mpi_initial_errhandler"));
  info->set("mpi_memory_alloc_kinds", "mpi,system");
  return info;
}

}  // namespace

Info& environment_info() {
  static constinit Immortal<Ref<Info>> info;
  if (!*info) {
    *info = describe_process(own_command_line());
  }
  return **info;
}

void start_info(int thread_level) {
  *handler_at_start = text_setting("mpi_initial_errhandler");
  environment_info().set("maxprocs", std::to_string(job().ranks));
  environment_info().set("thread_level", find_thread_level(thread_level)->name);
}

void calls::info_create_env(int argc, char* argv[], MPI_Info& info) {
  std::vector<std::string> given;
  for (int index = 0; argv != nullptr && index < argc && argv[index] != nullptr; ++index) {
    given.emplace_back(argv[index]);
  }
  info = publish(describe_process(given.empty() ? own_command_line() : given));
}

}  // namespace weft
