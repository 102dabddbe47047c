// Which thread runs the user's function of a nonblocking collective: see
// runtime/progress/errands.hpp.
#pragma once

#include <algorithm>
#include <span>

#include "mpi/base/requests.hpp"
#include "mpi/diagnosis/holds.hpp"
#include "p2p/message/settings.hpp"
#include "runtime/progress/errands.hpp"

namespace weft {

/// One for each request that has `calls_users_function`, and one for `mpi_check`.
inline constinit std::int64_t reasons_to_note_waits = 0;

/// Lives through a wait or a test. If one of its requests calls a user's function, this thread runs
/// such functions meanwhile, whichever thread started them. Under `mpi_check` it is also a Vigil.
class AwaitedFunctions {
 public:
  explicit AwaitedFunctions(std::span<const MPI_Request> handles) {
    if (reasons_to_note_waits != 0) [[unlikely]] {
      note(handles);
    }
  }
  AwaitedFunctions(const AwaitedFunctions&) = delete;
  AwaitedFunctions& operator=(const AwaitedFunctions&) = delete;
  ~AwaitedFunctions() {
    if (noted_) [[unlikely]] {
      end();
    }
  }

 private:
  [[gnu::cold]] void note(std::span<const MPI_Request> handles) {
    vigil_ = checking() ? new Vigil(handles) : nullptr;
    noted_ = true;
    runs_functions_ =
        !awaits_users_function && std::ranges::any_of(handles, [](MPI_Request handle) {
          const Request* request = request_handles.find(handle);
          return request != nullptr && request->calls_users_function;
        });
    awaits_users_function |= runs_functions_;
  }
  [[gnu::cold]] void end() {
    delete vigil_;
    awaits_users_function &= !runs_functions_;
  }

  /// The members after it have values only if it is set, so that other waits pay for no more.
  bool noted_ = false;
  bool runs_functions_;
  Vigil* vigil_;
};

}  // namespace weft
