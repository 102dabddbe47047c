// The changes of epoch that are off the hot path, and the words for each refusal.
#include "mpi/window/epochs.hpp"

#include <mpi.h>

#include <utility>
#include <weft/error.hpp>

namespace weft {

void Epochs::refuse(const char* reason) {
  fail(MPI_ERR_RMA_SYNC, "{}", reason);
}

void Epochs::blame_failed_opening() const {
  if (!failed_opening_.empty()) {
    fail(MPI_ERR_PROC_ABORTED, "the call that was to open the epoch has failed: {}",
         failed_opening_);
  }
}

void Epochs::refuse_lockless() const {
  blame_failed_opening();
  refuse("no lock is held on the window; call MPI_Win_lock or MPI_Win_lock_all first");
}

void Epochs::refuse_unlocked(int rank) const {
  blame_failed_opening();
  if (access_ == Access::lock_all) {
    refuse("the window was locked by MPI_Win_lock_all; use MPI_Win_unlock_all");
  }
  fail(MPI_ERR_RMA_SYNC, "rank {} is not locked; call MPI_Win_lock or MPI_Win_lock_all first",
       rank);
}

void Epochs::admit_after_fence(int rank) {
  switch (access_) {
    case Access::after_fence:
      access_ = Access::fence;
      return;
    case Access::started:
      fail(MPI_ERR_RMA_SYNC, "rank {} is not in the group that was given to MPI_Win_start", rank);
    case Access::locks:
      refuse_unlocked(rank);
    default:
      blame_failed_opening();
      refuse(
          "no epoch is open; call MPI_Win_fence, MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all "
          "first");
  }
}

void Epochs::require_no_access() const {
  switch (access_) {
    case Access::none:
    case Access::after_fence:
      return;
    case Access::fence:
      refuse("operations were issued since the last fence; call MPI_Win_fence first");
    case Access::started:
      refuse("the epoch of MPI_Win_start is still open; call MPI_Win_complete first");
    case Access::locks:
      refuse("a lock is still held; call MPI_Win_unlock first");
    case Access::lock_all:
      refuse("the epoch of MPI_Win_lock_all is still open; call MPI_Win_unlock_all first");
  }
}

void Epochs::require_not_posted() const {
  if (posted_) {
    refuse("the epoch of MPI_Win_post is still open; call MPI_Win_wait first");
  }
}

void Epochs::require_closed() const {
  require_no_access();
  require_not_posted();
}

void Epochs::fence(bool opens) {
  if (access_ != Access::fence) {
    require_no_access();
  }
  require_not_posted();
  access_ = opens ? Access::after_fence : Access::none;
}

void Epochs::prepare_lock(int rank) const {
  if (access_ == Access::locks) {
    fail(MPI_ERR_RMA_SYNC, "this process has already locked rank {}", rank);
  }
  require_no_access();
}

void Epochs::begin_lock_all() {
  require_no_access();
  access_ = Access::lock_all;
}

void Epochs::require_lock_all() const {
  if (access_ != Access::lock_all) {
    blame_failed_opening();
    refuse("the window was not locked by MPI_Win_lock_all");
  }
}

void Epochs::start(std::vector<int> targets) {
  require_no_access();
  access_ = Access::started;
  started_ = std::move(targets);
  for (const int rank : started_) {
    holds_[rank] = Hold::started;
  }
}

void Epochs::require_started() const {
  if (access_ != Access::started) {
    blame_failed_opening();
    refuse("MPI_Win_start was not called");
  }
}

std::vector<int> Epochs::complete() {
  access_ = Access::none;
  for (const int rank : started_) {
    holds_[rank] = Hold::none;
  }
  return std::exchange(started_, {});
}

void Epochs::post() {
  require_not_posted();
  if (access_ == Access::fence) {
    require_no_access();
  }
  if (access_ == Access::after_fence) {
    access_ = Access::none;
  }
  posted_ = true;
}

void Epochs::require_posted() const {
  if (!posted_) {
    refuse("MPI_Win_post was not called");
  }
}

}  // namespace weft
