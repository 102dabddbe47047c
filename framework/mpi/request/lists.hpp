// Telling reports which of the program's requests a call waits or polls for.
#pragma once

#include <span>

#include "mpi/base/requests.hpp"
#include "mpi/profile/notes.hpp"
#include "p2p/waiting/polls.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {

class ListedRequests final : public AwaitedRequests {
 public:
  explicit ListedRequests(std::span<const MPI_Request> handles) : handles_(handles) {}

  std::vector<const Request*> all() const override;

 private:
  std::span<const MPI_Request> handles_;
};

/// One of the waits of a call that needs all of `handles`. They share `since`, which starts as 0.
[[gnu::noinline]] void await_among(const Request& request, std::span<const MPI_Request> handles,
                                   Nanoseconds& since);

[[gnu::noinline, gnu::cold]] void note_poll_of(std::span<const MPI_Request> handles) noexcept;

/// For a test that has found nothing.
inline void note_fruitless(std::span<const MPI_Request> handles) {
  if (profiling) [[unlikely]] {
    note_in_vain(handles);
  }
  if (poll_watch.wants_sample()) [[unlikely]] {
    note_poll_of(handles);
  }
}

}  // namespace weft
