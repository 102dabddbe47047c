// A component as a client of the core's services.
#pragma once

#include <weft/component.h>

#include "relay/ledger.hpp"

namespace weft::selftest {

/// The services for one component. Each has tables of its own, so that a call has an author even in
/// a hook or a completion. `first_tag` is that of its descriptor.
const weft_host* services_for(const Page& page, const int* first_tag);

/// Once all work is over, no component may still have a registration or a file from the core.
void require_all_returned();

}  // namespace weft::selftest
