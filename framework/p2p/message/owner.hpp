// What the message layer knows of the communicators, windows and files above it.
#pragma once

#include "observe/records.hpp"
#include "support/ref.hpp"

namespace weft {

/// An object to which requests and messages belong. Only reports ask it anything.
class Owner : public Counted {
 public:
  virtual ObjectRecord record() const { return {}; }
  /// The process that its messages call `source`.
  virtual ProcessRecord record_of_source(int /*source*/) const { return {}; }
};

}  // namespace weft
