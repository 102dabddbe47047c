// What a process can see of the others on its machine.
#pragma once

#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdint>

namespace weft {

/// The number of this process's namespace of that kind ("pid", "user", "net"), or 0 if unknown.
inline std::uint64_t namespace_number(const char* kind) {
  struct stat facts {};
  return stat(fmt::format("/proc/self/ns/{}", kind).c_str(), &facts) == 0 ? facts.st_ino : 0;
}

/// A number, never 0, that is equal for processes of one machine which may open each other's files
/// in /proc and ring each other's doorbells. One that is closed to all has a number of its own.
std::uint64_t process_view(bool has_local_sockets);

}  // namespace weft
