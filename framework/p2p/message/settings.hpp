// The parameters of the message layer.
#pragma once

#include "data/layout.hpp"

namespace weft {

struct MessageSettings {
  Count eager_credit = 0;
  Count single_copy_run = 0;
  bool check = false;
  bool watch = false;
};

/// Written once, when the layer starts.
inline constinit MessageSettings message_settings;

/// Whether `mpi_check` is on.
inline bool checking() {
  return message_settings.check;
}

/// Whether `mpi_check` is on or the program is `under_checker()`. Hot paths ask only this.
inline bool watching() {
  return message_settings.watch;
}

}  // namespace weft
