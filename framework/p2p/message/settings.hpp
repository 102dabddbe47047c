// The parameters of the message layer.
#pragma once

#include "data/layout.hpp"

namespace weft {

struct MessageSettings {
  Count eager_credit = 0;
  Count single_copy_run = 0;
  bool check = false;
};

/// Written once, when the layer starts.
inline constinit MessageSettings message_settings;

/// Whether `mpi_check` is on.
inline bool checking() {
  return message_settings.check;
}

}  // namespace weft
