// The layout of a workspace, and its slow paths.
#include "workspace.hpp"

#include <weft/services/communicators.h>
#include <weft/services/peers.h>

#include <algorithm>

#include "tuning.hpp"

namespace weft::shm {
namespace {

std::string describe(Signature signature) {
  const Count bytes = signature.bytes;
  const int root = signature.root;
  switch (signature.kind) {
    case WEFT_COLL_BARRIER:
      return "a barrier";
    case WEFT_COLL_BROADCAST:
      return fmt::format("a broadcast of {} bytes from rank {}", bytes, root);
    case WEFT_COLL_REDUCE:
      return fmt::format("a reduce of {} bytes to rank {}", bytes, root);
    case WEFT_COLL_ALLREDUCE:
      return fmt::format("an allreduce of {} bytes", bytes);
    case WEFT_COLL_ALLGATHER:
      return fmt::format("an allgather of {} bytes from each rank", bytes);
    default:
      return fmt::format("an alltoall of {} bytes between each pair", bytes);
  }
}

std::vector<weft_doorbell*> find_doorbells(weft_communicator* communicator) {
  std::vector<weft_doorbell*> doorbells;
  for (int other = 0; other < host->communicators->ranks(communicator); ++other) {
    if (other != host->communicators->rank(communicator)) {
      check(host->peers->doorbell(host->communicators->peer(communicator, other),
                                  &doorbells.emplace_back()));
    }
  }
  return doorbells;
}

}  // namespace

void fail_mismatch(Signature mine, Signature theirs, int rank) {
  const bool same_call = mine.kind == theirs.kind && mine.root == theirs.root;
  if (same_call && mine.bytes == theirs.bytes) {
    fail(WEFT_ERR_OP, "rank {} of the communicator reduces with another operation than this rank",
         rank);
  }
  fail(!same_call                  ? WEFT_ERR_OTHER
       : theirs.bytes > mine.bytes ? WEFT_ERR_TRUNCATE
                                   : WEFT_ERR_COUNT,
       "this rank is in {}, but rank {} of the communicator is in {}; all ranks must make the same "
       "collective calls in the same order, with matching amounts of data",
       describe(mine), rank, describe(theirs));
}

std::unique_ptr<Workspace> Workspace::open(weft_communicator* communicator) {
  const Count for_each_rank =
      slot_rounds * sizeof(Slot) + bank_rounds * tuning.piece_size + sizeof(Finished);
  // Once the ranks have agreed on a workspace, none may be left without it.
  std::vector<weft_doorbell*> doorbells;
  const bool reached = guarded([&] { doorbells = find_doorbells(communicator); }) == WEFT_OK;
  auto common = CommonMemory::share(
      communicator, host->communicators->ranks(communicator) * for_each_rank, reached);
  if (!common) {
    return nullptr;
  }
  return or_fatal([&] {
    return std::make_unique<Workspace>(communicator, std::move(common), std::move(doorbells));
  });
}

Workspace::Workspace(weft_communicator* communicator, std::unique_ptr<CommonMemory> common,
                     std::vector<weft_doorbell*> doorbells)
    : rank(host->communicators->rank(communicator)),
      ranks(host->communicators->ranks(communicator)),
      crowded(common->crowded()),
      common_(std::move(common)),
      slots_(reinterpret_cast<Slot*>(common_->start())),
      finished_(reinterpret_cast<Finished*>(slots_ + slot_rounds * ranks)),
      banks_(reinterpret_cast<std::byte*>(finished_ + ranks)),
      bank_size_(ranks * tuning.piece_size),
      spins_(crowded ? 0 : 100),
      doorbells_(std::move(doorbells)),
      communicator_(communicator) {}

void Workspace::wait_until_finished(std::uint64_t round) {
  std::uint64_t least = round_;
  for (int other = 0; other < ranks; ++other) {
    std::uint64_t reached = 0;
    wait(other, "slower ranks to catch up in a collective operation", [&] {
      reached = finished_[other].round.load(std::memory_order_acquire);
      return reached >= round;
    });
    least = std::min(least, reached);
  }
  settled_ = least;
}

}  // namespace weft::shm
