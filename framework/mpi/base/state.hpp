// How far the library has come. mpi/environment moves it on.
#pragma once

#include <atomic>

namespace weft {

enum class LibraryStage { unstarted, running, resting, stopped };

inline constinit std::atomic<LibraryStage> library_stage = LibraryStage::unstarted;
/// Whether MPI_Init or a session is using the library. Nearly every call checks this first.
inline constinit bool mpi_running = false;

inline bool library_has_started() {
  return library_stage != LibraryStage::unstarted;
}

}  // namespace weft
