// The communicator services: ranks, peers, and the collectives by which components set up.
#pragma once

#include <weft/services/communicators.h>

namespace weft {

extern const weft_communicator_services communicator_services;

}  // namespace weft
