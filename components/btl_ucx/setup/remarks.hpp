// What UCX prints when a connection fails. It names no rank, and the failure may not matter, so it
// is kept for Weft's own message.
#pragma once

#include <string>

#include "library.hpp"

namespace weft::ucx {

/// From now on. Not if UCX_LOG_LEVEL asks for more than warnings.
void keep_remarks();

/// `status` in words, with UCX's first remark since the last call.
std::string explain_failure(ucs_status_t status);

}  // namespace weft::ucx
