// The hints of one call as components see them, and the services by which they read and take them.
#pragma once

#include <weft/services/hints.h>

#include "mpi/info/info.hpp"

struct weft_hints {};

namespace weft {

struct Hints : weft_hints {
  /// `info` may be null. It is copied, since another thread may change it while the call waits.
  explicit Hints(const Info* info, Ref<Info> in_use = make_ref<Info>())
      : given(Info::copy_of(info)), taken(std::move(in_use)) {}

  Ref<Info> given;
  /// What the file or the communicator reports.
  Ref<Info> taken;
};

extern const weft_hint_services hint_services;

}  // namespace weft
