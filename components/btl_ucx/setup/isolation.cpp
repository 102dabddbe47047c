// Two processes use only the transports that both have, so it is enough that one of them declines.
#include "isolation.hpp"

#include <sys/prctl.h>

#include <cstdint>
#include <fstream>

#include "../network/devices.hpp"

namespace weft::ucx {
namespace {

bool means_posix(const std::string& item) {
  return item == "sm" || item == "shm" || item == "mm" || item == "posix";
}

}  // namespace

bool may_be_isolated() {
  // The first user namespace maps all uids, in one line.
  std::uint32_t inside = 0;
  std::uint32_t outside = 0;
  std::uint32_t count = 0;
  std::ifstream map("/proc/self/uid_map");
  map >> inside >> outside >> count;
  return (map.is_open() && count != UINT32_MAX) || prctl(PR_GET_DUMPABLE) != 1;
}

std::string without_intrusive_transports(const std::string& transports) {
  if (transports == "^sm") {
    return transports;
  }
  if (transports.starts_with('^')) {
    return transports + ",posix,cma";
  }
  std::string kept;
  for (const std::string& item : list_items(transports)) {
    if (item == "all") {
      return "^posix,cma";
    }
    if (item != "cma") {
      kept += (kept.empty() ? "" : ",") + (means_posix(item) ? "sysv" : item);
    }
  }
  return kept;
}

}  // namespace weft::ucx
