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

/// The waits of a call that needs all of `handles`. It gives up on the rest once one has been
/// revoked, or has lost a peer in a fault-tolerant job: they may never end unless the program does
/// something about that. It does wait for those that are revoked too, as they are sure to end.
class AwaitedList {
 public:
  explicit AwaitedList(std::span<const MPI_Request> handles) : handles_(handles) {}

  /// Returns once the request is complete, or the call has given up.
  [[gnu::noinline]] void await(const Request& request);
  bool gives_up() { return looked_at_ != bereft_requests ? look_for_loss() : gave_up_; }
  /// For a request that has been ended, and is no longer in the list.
  void note_ended(const Failure& failure);

 private:
  [[gnu::cold]] bool look_for_loss();

  std::span<const MPI_Request> handles_;
  Nanoseconds since_ = 0;
  std::uint64_t looked_at_ = 0;
  bool gave_up_ = false;
};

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
