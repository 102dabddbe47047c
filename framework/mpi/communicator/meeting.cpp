// Gathering and broadcasting parcels along a tree.
#include "mpi/communicator/meeting.hpp"

#include <weft/coll/binomial_tree.hpp>

#include "mpi/communicator/identifier.hpp"
#include "mpi/datatype/datatype.hpp"
#include "p2p/protocol/messages.hpp"

namespace weft {
namespace {

Buffer plain_bytes(const void* base, std::size_t size) {
  return {base, static_cast<Count>(size), Datatype::byte()};
}

}  // namespace

Meeting::Meeting(Ref<Group> group, Context occasion)
    : group_(std::move(group)), context_(derive_id(occasion, "meeting")) {
  for (int rank = 0; rank < group_->size(); ++rank) {
    context_ = derive_id(context_, group_->name(rank));
  }
}

void Meeting::send(int rank, const Parcel& parcel) const {
  const Envelope envelope{.context = context_, .source = group_->rank()};
  const std::uint64_t size = parcel.size();
  send_blocking(group_->peer(rank), envelope, plain_bytes(&size, sizeof size));
  if (size > 0) {
    send_blocking(group_->peer(rank), envelope, plain_bytes(parcel.data(), size));
  }
}

Parcel Meeting::receive(int rank) const {
  const Envelope envelope{.context = context_, .source = rank};
  std::uint64_t size = 0;
  receive_blocking(group_->peer(rank), envelope, plain_bytes(&size, sizeof size));
  Parcel parcel(size);
  if (size > 0) {
    receive_blocking(group_->peer(rank), envelope, plain_bytes(parcel.data(), size));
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
