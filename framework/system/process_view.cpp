// The facts by which Linux decides whether one process may look into another.
#include "system/process_view.hpp"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <weft/naming.hpp>

namespace weft {
namespace {

/// A new PID namespace has its parent's /proc until another is mounted.
bool proc_shows_our_pids() {
  std::array<char, 16> pid{};
  return readlink("/proc/self", pid.data(), pid.size() - 1) > 0 &&
         std::atoi(pid.data()) == getpid();
}

std::uint64_t permitted_capabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  syscall(SYS_capget, &header, sets.data());
  return std::uint64_t{sets[1].permitted} << 32U | sets[0].permitted;
}

}  // namespace

std::uint64_t process_view(bool has_local_sockets) {
  if (prctl(PR_GET_DUMPABLE) != 1 || !proc_shows_our_pids()) {
    return stable_hash(random_token()) | 1U;
  }
  return stable_hash(fmt::format("{} {} {} {} {} {} {}", namespace_number("user"),
                                 namespace_number("pid"), namespace_number("net"), geteuid(),
                                 getegid(), permitted_capabilities(), has_local_sockets)) |
         1U;
}

}  // namespace weft
