// Moving a range of a buffer that is not dense to or from its packed form.
#pragma once

#include "plan.hpp"

namespace weft::dt {

void pack(const weft_buffer* from, Count offset, weft_run packed);
void unpack(const weft_buffer* to, Count offset, weft_run packed);

}  // namespace weft::dt
