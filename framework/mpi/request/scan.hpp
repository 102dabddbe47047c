// Looking through a list of requests for those that are complete.
#pragma once

#include <span>

#include "mpi/base/requests.hpp"

namespace weft {

/// One pass, which refuses any bad handle that it meets. Programs poll long lists, so a request
/// that an earlier pass found active, and that has not ended since, costs a single comparison.
class Scan {
 public:
  explicit Scan(std::span<const MPI_Request> handles) : handles_(handles) {}

  /// The index of the next request that is complete or stalled, or MPI_UNDEFINED at the end of the
  /// list.
  int next_complete();
  bool passed_active() const { return passed_ >= HandleSlots::first_free_index; }

 private:
  [[gnu::cold, gnu::noinline]] int next_complete_or_stalled();

  std::span<const MPI_Request> handles_;
  std::size_t next_ = 0;
  /// The bits of all the null and active handles so far.
  std::uintptr_t passed_ = 0;
};

}  // namespace weft
