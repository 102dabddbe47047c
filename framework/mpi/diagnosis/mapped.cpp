// Of the calls that find a hole in the address space, `mincore` neither reads nor changes memory.
#include "mpi/diagnosis/mapped.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <weft/osc/bounds.hpp>

namespace weft {
namespace {

bool has_hole(std::uintptr_t begin, std::uintptr_t end) {
  static const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  std::array<unsigned char, 4096> residence;
  for (std::uintptr_t at = begin - begin % page; at < end; at += residence.size() * page) {
    const std::size_t size = std::min<std::size_t>(end - at, residence.size() * page);
    if (mincore(reinterpret_cast<void*>(at), size, residence.data()) != 0) {
      return errno == ENOMEM;
    }
  }
  return false;
}

}  // namespace

bool is_mapped(const Buffer& buffer) {
  if (buffer.size() == 0) {
    return true;
  }
  // One question serves for all runs, unless a gap of the type has a hole.
  const Bounds bounds = bounds_of(buffer.plain());
  return !has_hole(bounds.low, bounds.high) ||
         std::ranges::none_of(long_runs(buffer, 0), [](const weft_run& run) {
           const auto begin = reinterpret_cast<std::uintptr_t>(run.base);
           return has_hole(begin, begin + run.size);
         });
}

}  // namespace weft
