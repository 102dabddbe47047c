// Which thread runs the user's function of a nonblocking collective: see
// runtime/progress/errands.hpp.
#pragma once

#include <algorithm>
#include <span>

#include "mpi/base/requests.hpp"
#include "runtime/progress/errands.hpp"

namespace weft {

/// How many requests have `calls_users_function`.
inline constinit std::int64_t requests_with_users_function = 0;

/// Lives through a wait or a test. If one of its requests calls a user's function, this thread runs
/// such functions meanwhile, whichever thread started them.
class AwaitedFunctions {
 public:
  explicit AwaitedFunctions(std::span<const MPI_Request> handles) {
    if (requests_with_users_function != 0) [[unlikely]] {
      note(handles);
    }
  }
  AwaitedFunctions(const AwaitedFunctions&) = delete;
  AwaitedFunctions& operator=(const AwaitedFunctions&) = delete;
  ~AwaitedFunctions() {
    if (noted_) [[unlikely]] {
      awaits_users_function = false;
    }
  }

 private:
  [[gnu::cold]] void note(std::span<const MPI_Request> handles) {
    noted_ = !awaits_users_function && std::ranges::any_of(handles, [](MPI_Request handle) {
      const Request* request = request_handles.find(handle);
      return request != nullptr && request->calls_users_function;
    });
    awaits_users_function |= noted_;
  }

  bool noted_ = false;
};

}  // namespace weft
