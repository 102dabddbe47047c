// The rounds of partitioned sends and receives.
#include "mpi/partitioned/requests.hpp"

#include <algorithm>
#include <climits>
#include <map>
#include <numeric>

#include "mpi/datatype/datatype.hpp"
#include "mpi/datatype/small_array.hpp"
#include "mpi/group/identifier.hpp"
#include "mpi/point_to_point/operations.hpp"
#include "p2p/protocol/discard.hpp"
#include "runtime/peers/failure_watches.hpp"

namespace weft {
namespace {

/// No partition has this number.
constexpr int introduction_tag = INT_MAX;

/// How many requests each peer, tag and side of a communicator has had.
struct Pairings : Extension {
  std::map<std::tuple<int, int, bool>, std::uint64_t> made;
};

Context next_context(Communicator& comm, int peer, int tag, bool sending) {
  if (!comm.partitioned) {
    comm.partitioned = std::make_unique<Pairings>();
  }
  const std::uint64_t number =
      static_cast<Pairings&>(*comm.partitioned).made[{peer, tag, sending}]++;
  return derive_id(derive_id(derive_id(comm.context(), "partitioned"), tag), number);
}

Buffer items_of(const Buffer& buffer, Count first, Count count) {
  return {reinterpret_cast<void*>(reinterpret_cast<std::intptr_t>(buffer.base) +
                                  first * buffer.layout->extent),
          count, *buffer.layout};
}

std::unique_ptr<Request> started(std::unique_ptr<Request> receive) {
  receive->activate();
  receive->start();
  return receive;
}

}  // namespace

PartitionedRequest::PartitionedRequest(Side side, const Buffer& whole, int partitions, int peer,
                                       int tag, Communicator& comm)
    : comm_(comm),
      whole_(whole),
      partitions_(partitions),
      peer_(peer),
      tag_(tag),
      context_(next_context(comm, peer, tag, side == Side::sending)),
      layout_(whole.layout) {
  persistent = true;
  owner = &comm;
  if (under_checker() && peer != MPI_PROC_NULL) {
    new_watch(*this).add(whole, side == Side::sending ? Watch::Role::sent : Watch::Role::received);
  }
}

PartitionedRequest::~PartitionedRequest() {
  drop_watch(*this);
}

void PartitionedRequest::cancel() {
  fail(MPI_ERR_REQUEST, "a partitioned operation cannot be cancelled");
}

void PartitionedRequest::require_partition(int partition) const {
  if (partition < 0 || partition >= partitions_) {
    fail(MPI_ERR_ARG, "the partition is {}, but the request has {}", partition, partitions_);
  }
}

WaitRecord PartitionedRequest::record_as(WaitRecord::Kind kind) const {
  WaitRecord record{
      {comm_.record(), peer_ != MPI_PROC_NULL ? comm_.peer(peer_).as_record() : ProcessRecord(),
       tag_},
      kind,
      whole_.size()};
  record.partitioned = true;
  return record;
}

void PartitionedRequest::expect_parts(Count count) {
  const auto done = [](weft_completion* self, weft_status status) {
    or_fatal(
        [&] { static_cast<Part*>(self)->request->end_part(*static_cast<Part*>(self), status); });
  };
  parts_.assign(count, {{done}, this, false});
  unfinished_ = count;
  if (count == 0) {
    conclude();
    complete();
  }
}

/// A null request has ended already.
void PartitionedRequest::await_part(Count index, std::unique_ptr<Request> request) {
  if (request && request->active()) {
    request.release()->detach(&parts_[index]);
    return;
  }
  end_part(parts_[index], guarded([&] {
             if (request) {
               request->throw_if_failed();
             }
           }));
}

void PartitionedRequest::end_part(Part& part, weft_status status) {
  part.ended = true;
  if (status != WEFT_OK) {
    set_failure(status, host->report->reason());
  }
  count_down(1);
}

void PartitionedRequest::give_up_parts(Count count, const Failure& cause) {
  set_failure(cause.error_class, cause.reason);
  count_down(count);
}

void PartitionedRequest::count_down(Count ended) {
  unfinished_ -= ended;
  if (unfinished_ == 0) {
    conclude();
    complete();
  }
}

PartitionedSend::PartitionedSend(const Buffer& whole, int partitions, int dest, int tag,
                                 Communicator& comm)
    : PartitionedRequest(Side::sending, whole, partitions, dest, tag, comm),
      weft_failure_watch{[](weft_failure_watch* self) {
        or_fatal([&] { static_cast<PartitionedSend*>(self)->give_up_if_hopeless(); });
      }} {
  if (dest != MPI_PROC_NULL) {
    const Partitioning cut{partitions, partitions > 0 ? whole.size() / partitions : 0};
    Channel::of(comm.peer(dest))
        .post_eager({context_, comm.rank(), introduction_tag}, bytes_of(cut));
  }
  add_failure_watch(this);
}

PartitionedSend::~PartitionedSend() {
  remove_failure_watch(this);
}

void PartitionedSend::give_up_if_hopeless() {
  const Failure* revocation = interruption(ContextUse::program);
  const std::string* loss = peer_ != MPI_PROC_NULL ? comm_.peer(peer_).failure() : nullptr;
  if (!active() || (revocation == nullptr && loss == nullptr)) {
    return;
  }
  if (const Count unready = std::ranges::count(ready_, false); unready != 0) {
    ready_.assign(partitions_, true);
    give_up_parts(unready,
                  revocation != nullptr ? *revocation : Failure{MPI_ERR_PROC_ABORTED, *loss});
  }
}

void PartitionedSend::start() {
  ready_.assign(partitions_, false);
  expect_parts(partitions_);
  if (troubled) [[unlikely]] {
    give_up_if_hopeless();
  }
}

std::optional<WaitRecord> PartitionedSend::record() const {
  WaitRecord record = record_as(WaitRecord::Kind::send);
  record.unready_partitions = static_cast<int>(std::ranges::count(ready_, false));
  return record;
}

void PartitionedSend::mark_ready(std::span<const int> partitions) {
  for (const int partition : partitions) {
    require_partition(partition);
  }
  if (state() == State::inactive) {
    fail(MPI_ERR_REQUEST, "the request is not started");
  }
  if (troubled) [[unlikely]] {
    give_up_if_hopeless();
    if (has_setback()) {
      return;
    }
  }
  for (std::size_t index = 0; index < partitions.size(); ++index) {
    if (ready_[partitions[index]]) {
      for (const int marked : partitions.first(index)) {
        ready_[marked] = false;
      }
      fail(MPI_ERR_ARG, "partition {} was marked as ready before", partitions[index]);
    }
    ready_[partitions[index]] = true;
  }
  // Those marks only found repeats. Each partition gets its own once its send has started.
  for (const int partition : partitions) {
    ready_[partition] = false;
  }
  for (const int partition : partitions) {
    send_partition(partition);
  }
}

void PartitionedSend::mark_ready(int first, int last) {
  require_partition(first);
  require_partition(last);
  if (first > last) {
    fail(MPI_ERR_ARG, "partition_low is {}, which is above partition_high, {}", first, last);
  }
  SmallArray<int, 64> room;
  const std::span<int> partitions = room.allocate(last - first + 1);
  std::iota(partitions.begin(), partitions.end(), first);
  mark_ready(partitions);
}

void PartitionedSend::send_partition(int partition) {
  std::unique_ptr<Request> request;
  if (peer_ != MPI_PROC_NULL) {
    const Count items = whole_.count / partitions_;
    const Buffer part = items_of(whole_, partition * items, items);
    const Envelope envelope{context_, comm_.rank(), partition};
    if (const Sent so_far = send_at_once(comm_.peer(peer_), envelope, part);
        so_far != Sent::wholly) {
      request = continue_program_send(so_far, comm_.peer(peer_), envelope, part, comm_,
                                      SendMode::standard);
    }
  }
  // A partition whose send failed to start may be marked again.
  ready_[partition] = true;
  await_part(partition, std::move(request));
}

/// The sender's first message. It may come after the receive has been freed.
struct PartitionedReceive::Introduction : Counted, weft_completion {
  Partitioning cut;
  bool known = false;  ///< Or never will be.
  std::optional<Failure> loss;
  PartitionedReceive* receive = nullptr;
};

PartitionedReceive::PartitionedReceive(const Buffer& whole, int partitions, int source, int tag,
                                       Communicator& comm)
    : PartitionedRequest(Side::receiving, whole, partitions, source, tag, comm),
      sender_(make_ref<Introduction>()) {
  sender_->receive = this;
  sender_->done = [](weft_completion* self, weft_status status) {
    const Ref<Introduction> sender(static_cast<Introduction*>(self));
    sender->release();
    sender->known = true;
    or_fatal([&] {
      if (status != WEFT_OK) {
        sender->loss = {status, host->report->reason()};
      }
      if (sender->receive != nullptr && sender->receive->active()) {
        sender->receive->post_receives();
      }
    });
  };
  std::unique_ptr<Request> request;
  if (source != MPI_PROC_NULL) {
    request = started(std::make_unique<ProgramReceive>(
        Envelope{context_, source, introduction_tag},
        Buffer(&sender_->cut, sizeof sender_->cut, Datatype::byte()), comm));
  }
  sender_->known = !request || !request->active();
  if (request && request->failure() != nullptr) {
    sender_->loss = *request->failure();
  }
  if (!sender_->known) {
    sender_->retain();
    request.release()->detach(sender_.get());
  }
}

PartitionedReceive::~PartitionedReceive() {
  sender_->receive = nullptr;
  // The revocation itself discards only those in the communicator's own contexts.
  if (interruption(ContextUse::program) != nullptr) {
    or_fatal([&] { discard_messages([&](Context each) { return each == context_; }); });
  }
}

void PartitionedReceive::start() {
  posted_ = false;
  if (sender_->known) {
    post_receives();
  }
}

std::optional<WaitRecord> PartitionedReceive::record() const {
  return record_as(WaitRecord::Kind::receive);
}

void PartitionedReceive::post_receives() {
  if (sender_->loss) {
    end_in(*sender_->loss);
    return;
  }
  const auto [count, size] = sender_->cut;
  const Count item_size = whole_.layout->size;
  const bool fits = count * size <= whole_.size();
  const bool aligned = size == 0 || (fits && size % item_size == 0);
  if (!fits) {
    set_failure(
        MPI_ERR_TRUNCATE,
        fmt::format("a partitioned message of {} bytes does not fit the receive buffer of {} bytes",
                    count * size, whole_.size()));
  }
  stage_.resize(aligned ? 0 : count * size);
  const Buffer target =
      aligned ? whole_ : Buffer(stage_.data(), count * size, Datatype::from(MPI_PACKED));
  const Count items = size == 0 ? 0 : size / target.layout->size;
  // All are made before any starts, so that a failure leaves none posted.
  std::vector<std::unique_ptr<Request>> parts(count);
  for (int index = 0; index < count; ++index) {
    parts[index] = std::make_unique<ProgramReceive>(Envelope{context_, peer_, index},
                                                    items_of(target, index * items, items), comm_);
  }
  posted_ = true;
  // The last part may complete this request, and destroy it if it was freed.
  expect_parts(count);
  for (int index = 0; index < count; ++index) {
    or_fatal([&] { await_part(index, started(std::move(parts[index]))); });
  }
}

void PartitionedReceive::conclude() {
  if (has_setback()) {
    return;
  }
  const Count size = std::min(sender_->cut.partitions * sender_->cut.partition_size, whole_.size());
  if (under_checker() && !stage_.empty()) {
    require_addressable(whole_, Touch::write, size);
  }
  unpack(whole_, 0, std::span(stage_).first(stage_.empty() ? 0 : size));
  outcome = peer_ == MPI_PROC_NULL ? outcome_from_nobody : Outcome{peer_, tag_, size};
}

bool PartitionedReceive::has_arrived(int partition) {
  require_partition(partition);
  if (has_setback()) {
    throw_if_failed();
  }
  if (!active()) {
    return true;
  }
  const auto [count, size] = sender_->cut;
  if (!posted_ || !stage_.empty() || size == 0) {
    return false;
  }
  const Count own_size = whole_.size() / partitions_;
  const Count end = std::min(count, ((partition + 1) * own_size + size - 1) / size);
  for (Count index = partition * own_size / size; index < end; ++index) {
    if (!part_has_ended(index)) {
      return false;
    }
  }
  return true;
}

}  // namespace weft
