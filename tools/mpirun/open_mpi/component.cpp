// A component for Open MPI's framework "memchecker", which versions 4 and 5 open before they look
// for a launcher, and can do without. It ends the job if this process was meant to be a rank.
#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <weft/error.hpp>

#include "open_mpi/protocol.hpp"
#include "system/abi_names.hpp"
#include "system/other_mpi.hpp"
#include "system/place.hpp"

namespace weft::mpirun {
namespace {

/// For mpirun to end the job, before a wrapper script can go on to its next command.
constexpr unsigned seconds_to_be_ended = 5;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Open MPI works rightly under a launcher of its own, in a job of one, and in a serial program
/// that a rank runs.
bool is_one_of_several_ranks() {
  const std::string job = variable(trap_job_variable);
  return !job.empty() && job == variable("PMIX_NAMESPACE") &&
         variable("OMPI_COMM_WORLD_SIZE") != "1" && launcher::claim_place();
}

[[noreturn]] void complain(const std::string& message) {
  const std::string line = fmt::format("{}{}", complaint_mark, message);
  const int trap = std::atoi(variable("PMI_FD").c_str());
  struct stat facts {};
  if (fstat(trap, &facts) == 0 && std::to_string(facts.st_ino) == variable(trap_inode_variable) &&
      send(trap, line.data(), line.size(), MSG_NOSIGNAL) > 0) {
    sleep(seconds_to_be_ended);
  } else {
    std::fprintf(stderr, "%s\n", line.c_str());
  }
  _exit(1);
}

/// Open MPI's launchers and daemons open it too, and have no MPI library.
int open_component() noexcept {
  const std::optional<std::string> complaint = find_other_mpi();
  const bool beside_weft = dlopen(standard_abi.library.data(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  if (complaint && (beside_weft || is_one_of_several_ranks())) {
    complain(*complaint);
  }
  return 0;
}

}  // namespace

using Version = std::array<int, 3>;

/// The layout that Open MPI's mca.h calls version 2.1.0, followed by entries that are all null.
struct Component {
  Version layout_version{2, 1, 0};
  char project[16] = "ompi";
  Version project_version{};
  char framework[32] = "memchecker";
  Version framework_version{2, 0, 0};
  char name[64] = WEFT_TRAP_COMPONENT;
  Version version{};
  int (*open)() = open_component;
  std::array<void*, 64> rest{};
};

extern "C" {
[[gnu::visibility("default")]] constinit Component WEFT_TRAP_SYMBOL{};
}

}  // namespace weft::mpirun
