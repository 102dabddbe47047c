// Telling the errors that nobody's mistake has caused.
#pragma once

#include <weft/base.h>

namespace weft {

/// Whether an error comes of a death or a revocation, and so of no mistake.
constexpr bool is_setback(int error_class) {
  return error_class == WEFT_ERR_PROC_ABORTED || error_class == WEFT_ERR_REVOKED;
}

}  // namespace weft
