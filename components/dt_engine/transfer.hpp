// Copying and reducing one layout into another, and listing the runs of one.
#pragma once

#include "plan.hpp"

namespace weft::dt {

/// The framework's entries of the same names.
void copy(const weft_buffer* from, const weft_buffer* to);
void reduce(weft_kernel kernel, const weft_buffer* from, const weft_buffer* to, Count offset);
int visit_runs(const weft_buffer* buffer, weft_run_visitor visit, void* context);
Count count_runs(const weft_buffer* buffer);

}  // namespace weft::dt
