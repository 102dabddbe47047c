// The calls that need no running job: versions, clocks and address arithmetic.
#include "calls/inquiry.hpp"

#include <fmt/core.h>

#include <ctime>

#include "mpi/base/text.hpp"

namespace weft {
namespace {

double seconds(const timespec& time) {
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

void calls::get_version(int& version, int& subversion) {
  version = MPI_VERSION;
  subversion = MPI_SUBVERSION;
}

void calls::get_library_version(char* version, int& resultlen) {
  resultlen =
      copy_text(fmt::format("Weft {} (MPI {}.{}, standard ABI {}.{})", WEFT_VERSION, MPI_VERSION,
                            MPI_SUBVERSION, MPI_ABI_VERSION, MPI_ABI_SUBVERSION),
                version, MPI_MAX_LIBRARY_VERSION_STRING);
}

/// The ranks of one machine share this clock, and setting the date does not move it.
double calls::wtime() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return seconds(now);
}

double calls::wtick() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC, &resolution);
  return seconds(resolution);
}

/// The standard gives this call no effect: it is there for a profiler to intercept.
void calls::pcontrol(int /*level*/) {}

// Addresses are unsigned, so these wrap round and never overflow.
MPI_Aint calls::aint_add(Count base, Count disp) {
  return static_cast<MPI_Aint>(static_cast<std::uint64_t>(base) + static_cast<std::uint64_t>(disp));
}

MPI_Aint calls::aint_diff(Count addr1, Count addr2) {
  return static_cast<MPI_Aint>(static_cast<std::uint64_t>(addr1) -
                               static_cast<std::uint64_t>(addr2));
}

}  // namespace weft
