// The files that the parameters ask for.
#include "mca/settings.hpp"
#include "profile/reports/publish.hpp"

namespace weft::mpirun {

ProfileOutput wanted_profile_output() {
  return {text_setting("mpi_profile_output"), text_setting("mpi_trace")};
}

}  // namespace weft::mpirun
