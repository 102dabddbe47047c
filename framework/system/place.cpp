// A claim is a socket's abstract name, which goes with its process and, unlike a variable, leaves
// the program's environment alone. Others can read it, so it is a hash that hides the job's name.
#include "system/place.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <cstdlib>
#include <weft/descriptor.hpp>
#include <weft/error.hpp>
#include <weft/naming.hpp>

#include "system/abstract_address.hpp"

namespace weft::launcher {

bool claim_on_machine(std::string_view subject) {
  const char* job = std::getenv("PMIX_NAMESPACE");
  const std::uint64_t hash = stable_hash(fmt::format("{} {}", subject, job != nullptr ? job : ""));
  const AbstractAddress address(fmt::format("weft-rank-{:016x}", hash));
  Descriptor named(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (bind(named.get(), address.get(), address.size()) != 0) {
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
