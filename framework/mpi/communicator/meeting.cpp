// Gathering and broadcasting words along a tree.
#include "mpi/communicator/meeting.hpp"

#include <algorithm>
#include <array>
#include <weft/coll/binomial_tree.hpp>

#include "mpi/datatype/datatype.hpp"
#include "mpi/group/identifier.hpp"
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

/// Owns a meeting's messages. Their ranks are not the patron's, so reports must not name that.
class Patronage final : public Owner {
 public:
  explicit Patronage(Patron patron) : communicator_(patron.communicator), use_(patron.use) {}

  const Failure* interruption(ContextUse /*use*/) const override {
    return communicator_->interruption(use_);
  }

 private:
  Ref<const Communicator> communicator_;
  ContextUse use_;
};

}  // namespace

void Word::add(const Word& other) {
  parcel.insert(parcel.end(), other.parcel.begin(), other.parcel.end());
  failure = failure ? failure : other.failure;
}

Parcel Word::take() {
  if (failure) {
    throw Error(failure->error_class, failure->reason);
  }
  return std::move(parcel);
}

Parcel Word::written() const {
  return failure ? WireWriter().value(failure->error_class).text(failure->reason).take()
                 : WireWriter().value<int>(MPI_SUCCESS).block(parcel).take();
}

Word Word::read(std::span<const std::byte> bytes) {
  WireReader reader(bytes);
  if (const int error_class = reader.value<int>(); error_class != MPI_SUCCESS) {
    return {{}, Failure{error_class, reader.text()}};
  }
  const std::span<const std::byte> parcel = reader.block();
  return {{parcel.begin(), parcel.end()}};
}

Meeting::Meeting(Ref<Group> group, Context occasion, Patron patron)
    : group_(std::move(group)),
      context_(derive_id(occasion, "meeting")),
      patron_(patron.communicator != nullptr ? new Patronage(patron) : nullptr) {
  group_->members().for_each([&](ProcessRange processes, int /*start*/) {
    context_ = derive_id(context_, processes[0]);
    context_ = derive_id(derive_id(context_, processes.ranks.count), processes.ranks.stride);
  });
  if (patron.communicator != nullptr) {
    patron.communicator->health.require_intact(patron.use);
  }
}

void Meeting::send_parcel(int rank, const Parcel& parcel) const {
  const Envelope envelope{.context = context_, .source = group_->rank()};
  Peer& peer = group_->peer(rank);
  Opening opening{parcel.size()};
  const std::size_t early = std::min(parcel.size(), opening.bytes.size());
  std::copy_n(parcel.begin(), early, opening.bytes.begin());
  send_blocking(peer, envelope, plain_bytes(&opening, sizeof opening.size + early), patron_.get());
  if (parcel.size() > early) {
    send_blocking(peer, envelope, plain_bytes(&parcel[early], parcel.size() - early),
                  patron_.get());
  }
}

Parcel Meeting::receive_parcel(int rank) const {
  const Envelope envelope{.context = context_, .source = rank};
  Peer& peer = group_->peer(rank);
  Opening opening{};
  receive_blocking(peer, envelope, plain_bytes(&opening, sizeof opening), patron_.get());
  Parcel parcel(opening.size);
  const std::size_t early = std::min(parcel.size(), opening.bytes.size());
  std::copy_n(opening.bytes.begin(), early, parcel.begin());
  if (parcel.size() > early) {
    receive_blocking(peer, envelope, plain_bytes(&parcel[early], parcel.size() - early),
                     patron_.get());
  }
  return parcel;
}

void Meeting::send(int rank, const Word& word) const {
  try {
    send_parcel(rank, word.written());
  } catch (const Error&) {
    if (group_->peer(rank).failure() == nullptr) {
      throw;
    }
  }
}

Word Meeting::receive(int rank) const {
  try {
    return Word::read(receive_parcel(rank));
  } catch (const Error& error) {
    if (group_->peer(rank).failure() == nullptr) {
      throw;
    }
    return {{}, Failure{error.error_class(), error.what()}};
  }
}

Word Meeting::trade(int rank, const Word& word) const {
  // A long send waits for its receive, so the two take turns.
  if (group_->rank() < rank) {
    send(rank, word);
    return receive(rank);
  }
  Word theirs = receive(rank);
  send(rank, word);
  return theirs;
}

void Meeting::broadcast(Word& word, int root) const {
  const BinomialTree tree(group_->size(), group_->rank(), root);
  if (tree.has_parent()) {
    word = receive(tree.parent());
  }
  tree.for_children([&](int child) { send(child, word); });
}

void Meeting::gather(Word& word, int root) const {
  const BinomialTree tree(group_->size(), group_->rank(), root);
  tree.for_children([&](int child) { word.add(receive(child)); });
  if (tree.has_parent()) {
    send(tree.parent(), word);
  }
}

Context Meeting::agree_on_id() const {
  Word word{WireWriter().value(draw_id()).take()};
  broadcast(word, 0);
  const Parcel parcel = word.take();
  return WireReader(parcel).value<Context>();
}

}  // namespace weft
