// The shared memory, or the messages, behind a shared file pointer.
#include "mpi/file/shared_pointer.hpp"

#include <algorithm>
#include <atomic>
#include <vector>
#include <weft/agreement.hpp>
#include <weft/coll/locality.hpp>

#include "mpi/collective/internal.hpp"
#include "mpi/collective/selection.hpp"
#include "mpi/communicator/survival.hpp"
#include "mpi/operation/operation.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/memory/shared_memory.hpp"
#include "runtime/peers/shared_mappings.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// Collective. `kind` is a reduction to rank 0, or a scan. Returns 0 where it gives no result.
Count add_up(Communicator& communicator, weft_coll_kind kind, Count own) {
  Count sum = 0;
  const Datatype& type = Datatype::from(MPI_INT64_T);
  const bool has_result = kind != WEFT_COLL_REDUCE || communicator.rank() == 0;
  Selection::run(communicator,
                 {.kind = kind,
                  .send = {{&own, 1, &type}},
                  .receive = has_result ? weft_coll_side{{&sum, 1, &type}} : weft_coll_side{},
                  .operation = &Operation::from(MPI_SUM)});
  return sum;
}

}  // namespace

void SharedPointer::open(Communicator& communicator) {
  communicator_ = &communicator;
  // As a window would: other ranks may come to wait for a lost one where no call can fail.
  note_listener(communicator);
  if (on_one_node(&communicator) && share_counter()) {
    return;
  }
  release_counter();
  remote_counter_ = or_fatal([&] { return std::make_unique<RemoteCounter>(communicator); });
}

void SharedPointer::stand_in(Communicator& communicator) {
  communicator_ = &communicator;
  if (communicator.rank() == 0 && !remote_counter_) {
    remote_counter_ = or_fatal([&] { return std::make_unique<RemoteCounter>(communicator); });
  }
  abandon();
}

bool SharedPointer::share_counter() {
  struct Offer {
    weft_shared place;
    std::int64_t usable;
  };
  Offer own{};
  // What fails here only makes the ranks use messages.
  guarded([&] {
    if (communicator_->rank() != 0) {
      own.usable = communicator_->peer(0).shares_memory() ? 1 : 0;
      return;
    }
    shared_counter_ = new (allocate_for_program(sizeof(Count), alignof(Count))) Count(0);
    if (const std::optional<weft_shared> place = locate_shareable(shared_counter_, sizeof(Count))) {
      own = {*place, 1};
    }
  });
  const std::vector<Offer> all = gather_from_all(communicator_, own);
  place_ = all[0].place;
  if (std::ranges::count(all, 0, &Offer::usable) != 0) {
    return false;
  }
  // A mapping outlasts rank 0, but cannot be made once that is dead.
  return !fault_tolerant() ||
         first_to_object(communicator_, guarded([&] { shared_counter(); }) == WEFT_OK) < 0;
}

void SharedPointer::release_counter() {
  if (Count* counter = std::exchange(shared_counter_, nullptr)) {
    communicator_->rank() == 0 ? static_cast<void>(free_for_program(counter))
                               : unmap_shared(counter);
  }
}

void SharedPointer::close() {
  barrier(*communicator_);
  release_counter();
  remote_counter_.reset();
  note_end_of_listener(*communicator_);
}

void SharedPointer::abandon() {
  note_end_of_listener(*communicator_);
  if (remote_counter_ && communicator_->rank() == 0) {
    static Immortal<std::vector<std::unique_ptr<RemoteCounter>>> left_to_others;
    remote_counter_->stop_background();
    left_to_others->push_back(std::move(remote_counter_));
  } else if (communicator_->rank() != 0) {
    release_counter();
  }
  remote_counter_.reset();
}

Count& SharedPointer::shared_counter() {
  if (shared_counter_ == nullptr) {
    shared_counter_ = static_cast<Count*>(map_shared(place_, sizeof(Count)));
  }
  return *shared_counter_;
}

Count SharedPointer::advance(Count amount) {
  return remote_counter_ ? remote_counter_->advance(amount)
                         : std::atomic_ref(shared_counter()).fetch_add(amount);
}

void SharedPointer::set(Count value) {
  remote_counter_ ? remote_counter_->set(value) : std::atomic_ref(shared_counter()).store(value);
}

void SharedPointer::move_to(const std::function<Count()>& target) {
  barrier(*communicator_);
  fail_together(communicator_, [&] {
    if (communicator_->rank() == 0) {
      set(target());
    }
  });
}

Count SharedPointer::settled() {
  barrier(*communicator_);
  Count value = communicator_->rank() == 0 ? advance(0) : 0;
  broadcast(*communicator_, std::as_writable_bytes(std::span(&value, 1)), 0);
  return value;
}

void SharedPointer::rewind() {
  if (communicator_->rank() == 0) {
    set(0);
  }
  std::byte done{};
  broadcast(*communicator_, {&done, 1}, 0);
}

Count SharedPointer::advance_in_rank_order(Count amount) {
  const Count before_own = add_up(*communicator_, WEFT_COLL_SCAN, amount) - amount;
  const Count total = add_up(*communicator_, WEFT_COLL_REDUCE, amount);
  Count first = communicator_->rank() == 0 ? advance(total) : 0;
  broadcast(*communicator_, std::as_writable_bytes(std::span(&first, 1)), 0);
  return first + before_own;
}

}  // namespace weft
