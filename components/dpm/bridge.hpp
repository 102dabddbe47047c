// A socket between the leaders of two groups. It carries their introductions, and then stays open
// as a lifeline: jobs from separate launches have nobody else to tell them of each other's death.
#pragma once

#include <weft/services/dynamic.h>
#include <weft/services/progress.h>

#include <functional>
#include <string>
#include <weft/plugin.hpp>

#include "sockets.hpp"

namespace weft::dpm {

inline bool outlives_deaths() {
  return host->peers->job()->fault_tolerant != 0;
}

enum class Afterwards { keep_as_lifeline, leave_alone };

/// Collective over `local`. Only `root` runs `reach`, which gives the socket to the other leader.
/// `error_class` is for the loss of that socket.
weft_communicator* join_over_socket(weft_communicator* local, int root, int error_class,
                                    Afterwards afterwards,
                                    const std::function<Descriptor()>& reach);

}  // namespace weft::dpm
