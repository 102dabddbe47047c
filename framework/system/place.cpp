// A claim is a socket's abstract name, which goes with its process and, unlike a variable, leaves
// the program's environment alone. Others can read it, so it is a hash that hides the job's name.
#include "system/place.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <weft/descriptor.hpp>
#include <weft/error.hpp>
#include <weft/naming.hpp>

namespace weft::launcher {

bool claim_on_machine(std::string_view subject) {
  const char* job = std::getenv("PMIX_NAMESPACE");
  const std::uint64_t hash = stable_hash(fmt::format("{} {}", subject, job != nullptr ? job : ""));
  sockaddr_un address{.sun_family = AF_UNIX};
  const char* end =
      std::ranges::copy(fmt::format("weft-rank-{:016x}", hash), address.sun_path + 1).out;
  const auto size = static_cast<socklen_t>(end - reinterpret_cast<const char*>(&address));
  Descriptor named(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (bind(named.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0) {
    return errno != EADDRINUSE;
  }
  named.release();
  return true;
}

bool claim_place() {
  static bool claimed = false;
  const char* rank = std::getenv("PMIX_RANK");
  claimed = claimed || claim_on_machine(rank != nullptr ? rank : "0");
  return claimed;
}

}  // namespace weft::launcher
