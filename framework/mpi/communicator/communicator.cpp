// A communicator's label, its children's ids and its handle.
#include "mpi/communicator/communicator.hpp"

#include "mpi/communicator/freed_names.hpp"
#include "mpi/communicator/link.hpp"
#include "mpi/group/identifier.hpp"
#include "mpi/tool/events.hpp"
#include "observe/report/words.hpp"
#include "p2p/message/settings.hpp"

namespace weft {

Communicator::Communicator(Context id, Ref<Group> group, Ref<Group> remote_group)
    : context_(id),
      peers_(remote_group ? std::move(remote_group) : group),
      rank_(group->rank()),
      peer_count_(peers_->size()),
      size_(group->size()),
      group_(std::move(group)) {}

Communicator::~Communicator() {
  send_buffer.reset();
  collectives.reset();
  levels.reset();
  if (local_side_) {
    local_side_->health.lose_guardian();
  }
  health.end();
}

Ref<Group> Communicator::whole_group() const {
  return is_inter() ? both_groups(*group_, *peers_) : group_;
}

void Communicator::regroup(Ref<Group> group, Ref<Group> peer_group) {
  group_ = std::move(group);
  peers_ = std::move(peer_group);
  rank_ = group_->rank();
  size_ = group_->size();
  peer_count_ = peers_->size();
}

const std::string* Communicator::loss_of_member() const {
  for (const Ref<Peer>& peer : failed_peers->all()) {
    if (group_->contains(peer->name()) || peers_->contains(peer->name())) {
      return peer->failure();
    }
  }
  return nullptr;
}

std::string Communicator::label() const {
  return in_words(record());
}

ObjectRecord Communicator::record() const {
  using Kind = ObjectRecord::Kind;
  return {.kind = handle_ == MPI_COMM_WORLD  ? Kind::world
                  : handle_ == MPI_COMM_SELF ? Kind::self
                  : is_inter()               ? Kind::intercommunicator
                                             : Kind::intracommunicator,
          .id = context_,
          .ranks = size_,
          .remote_ranks = is_inter() ? peer_count_ : 0,
          .name = std::string_view(name)};
}

ProcessRecord Communicator::record_of_source(int source) const {
  return peer(source).as_record();
}

Context Communicator::next_id() {
  health.require_intact(ContextUse::program);
  return derive_id(context_, ++children_);
}

Context Communicator::next_nonblocking_id() {
  return derive_id(derive_id(context_, "nonblocking"), ++nonblocking_children_);
}

Context Communicator::next_id_after_exchange() {
  return derive_id(derive_id(context_, "exchange"), ++children_of_exchanges_);
}

Ref<Communicator> Communicator::private_duplicate() {
  auto duplicate = make_ref<Communicator>(next_id(), group_, peers_);
  duplicate->links = links;
  return duplicate;
}

Communicator& Communicator::local_side() {
  if (!is_inter()) {
    return *this;
  }
  if (!local_side_) {
    // Children count from 1, which leaves 0 for the two sides.
    local_side_ =
        make_ref<Communicator>(derive_id(derive_id(context_, 0), group_->name(0)), group_);
    local_side_->health.share_fate_of(&health);
  }
  return *local_side_;
}

void Communicator::require_intra() const {
  if (is_inter()) {
    fail(MPI_ERR_COMM, "this call needs an intracommunicator, and was given {}{}", label(),
         name.empty() ? "" : ", an intercommunicator");
  }
}

void Communicator::require_inter() const {
  if (!is_inter()) {
    fail(MPI_ERR_COMM, "this call needs an intercommunicator, and {} is not one", label());
  }
}

void Communicator::withdraw() {
  const MPI_Comm handle = std::exchange(handle_, MPI_COMM_NULL);
  if (handle == MPI_COMM_NULL) {
    return;
  }
  context_directory->remove(listing_);
  if (checking()) {
    freed_communicators->emplace(context_, name);
  }
  if (communicator_handles.predefined(handle)) {
    communicator_handles.predefine(handle, nullptr);
  } else {
    communicator_handles.remove(handle);
  }
  release();
}

MPI_Comm publish(const Ref<Communicator>& communicator) {
  if (!communicator) {
    return MPI_COMM_NULL;
  }
  Link::use_those_crossed_by(*communicator);
  communicator->handle_ = communicator_handles.add(communicator.get());
  context_directory->add(communicator->listing_, communicator->context_, *communicator);
  communicator->retain();
  raise_event(Event::communicator_created, {communicator->rank(), communicator->size()});
  return communicator->handle_;
}

void predefine(MPI_Comm handle, const Ref<Communicator>& communicator) {
  communicator_handles.predefine(handle, communicator.get());
  communicator->handle_ = handle;
  context_directory->add(communicator->listing_, communicator->context_, *communicator);
  communicator->retain();
}

Ref<Communicator> make_child(const Communicator& parent, Context id, Ref<Group> group,
                             Ref<Group> remote_group) {
  auto child = make_ref<Communicator>(id, std::move(group), std::move(remote_group));
  child->error_handler = parent.error_handler;
  return child;
}

}  // namespace weft
