// The btls' registrations of lasting memory, kept for later transfers.
#pragma once

#include <weft/services/transport.h>

namespace weft {

/// As the transport services of these names.
const weft_registration* borrow_registration(const weft_btl* table, weft_run memory,
                                             int written) noexcept;
void return_registration(const weft_registration* registration) noexcept;

}  // namespace weft
