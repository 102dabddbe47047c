// Whether a job is profiled, as its ranks and those who watch them all decide it.
#pragma once

#include "mca/settings.hpp"

namespace weft {

inline bool profile_is_wanted() {
  return integer_setting("mpi_profile") != 0 || !text_setting("mpi_profile_output").empty() ||
         !text_setting("mpi_trace").empty();
}

}  // namespace weft
