// Gathering and broadcasting parcels along a tree.
#include "mpi/communicator/meeting.hpp"

#include <algorithm>
#include <array>
#include <weft/coll/binomial_tree.hpp>

#include "mpi/communicator/identifier.hpp"
#include "mpi/datatype/datatype.hpp"
#include "p2p/protocol/messages.hpp"

namespace weft {
namespace {

/// A parcel's first message, and for most the only one.
struct Opening {
  std::uint64_t size;
  std::array<std::byte, 1000> bytes;
};

Buffer plain_bytes(const void* base, std::size_t size) {
  return {base, static_cast<Count>(size), Datatype::byte()};
}

}  // namespace

Meeting::Meeting(Ref<Group> group, Context occasion)
    : group_(std::move(group)), context_(derive_id(occasion, "meeting")) {
  group_->members().for_each([&](ProcessRange processes, int /*start*/) {
    context_ = derive_id(context_, processes[0]);
    context_ = derive_id(derive_id(context_, processes.ranks.count), processes.ranks.stride);
  });
}

void Meeting::send(int rank, const Parcel& parcel) const {
  const Envelope envelope{.context = context_, .source = group_->rank()};
  Opening opening{parcel.size()};
  const std::size_t early = std::min(parcel.size(), opening.bytes.size());
  std::copy_n(parcel.begin(), early, opening.bytes.begin());
  send_blocking(group_->peer(rank), envelope, plain_bytes(&opening, sizeof opening.size + early));
  if (parcel.size() > early) {
    send_blocking(group_->peer(rank), envelope, plain_bytes(&parcel[early], parcel.size() - early));
  }
}

Parcel Meeting::receive(int rank) const {
  const Envelope envelope{.context = context_, .source = rank};
  Opening opening{};
  receive_blocking(group_->peer(rank), envelope, plain_bytes(&opening, sizeof opening));
  Parcel parcel(opening.size);
  const std::size_t early = std::min(parcel.size(), opening.bytes.size());
  std::copy_n(opening.bytes.begin(), early, parcel.begin());
  if (parcel.size() > early) {
    receive_blocking(group_->peer(rank), envelope,
                     plain_bytes(&parcel[early], parcel.size() - early));
  }
  return parcel;
}

Parcel Meeting::trade(int rank, const Parcel& parcel) const {
  // A long send waits for its receive, so the two take turns.
  if (group_->rank() < rank) {
    send(rank, parcel);
    return receive(rank);
  }
  Parcel theirs = receive(rank);
  send(rank, parcel);
  return theirs;
}

void Meeting::broadcast(Parcel& parcel, int root) const {
  const BinomialTree tree(group_->size(), group_->rank(), root);
  if (tree.has_parent()) {
    parcel = receive(tree.parent());
  }
  tree.for_children([&](int child) { send(child, parcel); });
}

void Meeting::gather(Parcel& parcel, int root) const {
  const BinomialTree tree(group_->size(), group_->rank(), root);
  tree.for_children([&](int child) {
    const Parcel more = receive(child);
    parcel.insert(parcel.end(), more.begin(), more.end());
  });
  if (tree.has_parent()) {
    send(tree.parent(), parcel);
  }
}

Context Meeting::agree_on_id() const {
  Parcel parcel = WireWriter().value(draw_id()).take();
  broadcast(parcel, 0);
  return WireReader(parcel).value<Context>();
}

}  // namespace weft
