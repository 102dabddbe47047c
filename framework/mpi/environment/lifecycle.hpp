// Starting and stopping the whole library, layer by layer.
#pragma once

namespace weft {

void start_library(int thread_level);

/// Collective over the job. Attribute callbacks have run.
void stop_library();

}  // namespace weft
