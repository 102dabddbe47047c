// The table of services that components are handed.
#pragma once

#include <weft/host.h>

namespace weft {

/// The table that `host` points to. It starts with the report and parameter services; each higher
/// layer fills in its own before the first component is opened.
weft_host& host_services();

}  // namespace weft
