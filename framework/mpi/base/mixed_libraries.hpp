// Ending a job in which code that was built for another MPI library may call Weft, and saying which
// ABI a program uses.
#pragma once

#include <atomic>
#include <new>

#include "mca/report.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "system/other_mpi.hpp"
#include "system/place.hpp"

namespace weft {

/// For MPI's start and end, and for every error: the handles of a library that was opened in
/// between are all invalid. No error handler is asked, since that library would not hear of it.
inline void refuse_mixed_libraries() {
  static constinit std::atomic<unsigned long long> loads_seen = 0;
  const unsigned long long loads = count_of_loads();
  if (loads == loads_seen) {
    return;
  }
  try {
    if (const std::optional<std::string> complaint = find_other_mpi()) {
      fatal(1, *complaint);
    }
    loads_seen = loads;
  } catch (const std::bad_alloc&) {
    // The error that is being raised may be this very one, and must still reach its handler.
  }
}

/// A job's programs may differ, so each line is said by the first rank of a machine that has it.
inline void explain_abis() {
  if (!explaining()) {
    return;
  }
  for (const std::string& line : describe_abis()) {
    if (job().ranks == 1 || launcher::claim_on_machine(line)) {
      explain(line);
    }
  }
}

}  // namespace weft
