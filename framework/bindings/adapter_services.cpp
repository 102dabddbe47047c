// What the adapters of other ABIs call beside the standard's functions.
#include <weft/error.hpp>

#include "mpi/base/leniency.hpp"
#include "mpi/base/locks.hpp"
#include "mpi/error/raise.hpp"
#include "runtime/progress/gate.hpp"

extern "C" [[gnu::visibility("default")]] void weft_MPI_serve_other_abi() {
  weft::serves_other_abi = true;
}

/// In place of an extension that Weft lacks: gives the error to the handler of `comm`, or to that
/// of calls with no object.
extern "C" [[gnu::visibility("default")]] void weft_MPI_refuse(const char* call, MPI_Comm comm) {
  const weft::AnytimeLock lock;
  const weft::Inside inside(call);
  try {
    weft::fail(MPI_ERR_UNSUPPORTED_OPERATION,
               "this is an extension of the library that the program was built for, which Weft "
               "does not have");
  } catch (...) {
    weft::raise_current_error(weft::ErrorSite(comm));
  }
}
