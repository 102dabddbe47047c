// The table of known peers, their records, and the peer services.
#include "runtime/peers/peer.hpp"

#include <array>
#include <map>
#include <weft/plugin.hpp>
#include <weft/wire.hpp>

#include "observe/board.hpp"
#include "observe/report/words.hpp"
#include "runtime/launcher/binding.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/lending.hpp"
#include "runtime/memory/segment.hpp"
#include "runtime/memory/shared_memory.hpp"
#include "runtime/peers/failure_watches.hpp"
#include "runtime/peers/monitor.hpp"
#include "runtime/peers/peer_segments.hpp"
#include "runtime/peers/shared_mappings.hpp"
#include "runtime/progress/doorbell.hpp"
#include "runtime/progress/progress.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// Changes with the layout of a record, or of anything else that two processes must agree on.
constexpr std::uint32_t record_version = 2;

struct ByName {
  bool operator()(weft_process_name left, weft_process_name right) const {
    return precedes(left, right);
  }
};

/// Holds no references: a peer takes itself out when it dies.
Immortal<std::map<weft_process_name, Peer*, ByName>> known_peers;

/// Failed peers of other jobs that have left their last group, and still have memory mapped here.
Immortal<std::vector<Ref<Peer>>> abandoned_peers;
/// How many references components have to each peer of another job, whose doorbell they may ring.
Immortal<std::map<const Peer*, int>> component_references;

/// Pretend nodes do.
bool shares_our_cpus(const Record& record) {
  return record.machine == job().machine;
}

Peer* lend_to_component(weft_process_name name) {
  const Ref<Peer> peer = Peer::find(name);
  if (!in_own_job(name)) {
    ++(*component_references)[peer.get()];
  }
  peer->retain();
  return peer.get();
}

void take_back_from_component(const Peer& peer) {
  if (const auto count = component_references->find(&peer);
      count != component_references->end() && --count->second == 0) {
    component_references->erase(count);
  }
  peer.release();
}

}  // namespace

std::vector<std::byte> Record::encode() const {
  WireWriter writer;
  writer.value(record_version)
      .value(node)
      .value(machine)
      .value(view)
      .value(collectives)
      .value<std::uint8_t>(checks ? 1 : 0)
      .text(host_name);
  writer.value(doorbell).value(lender);
  writer.value<std::uint32_t>(warnings.size());
  for (const std::uint64_t warning : warnings) {
    writer.value(warning);
  }
  writer.value<std::uint32_t>(addresses.size());
  for (const Address& address : addresses) {
    writer.text(address.btl).value(address.priority).block(address.bytes);
  }
  return writer.take();
}

Record Record::decode(std::span<const std::byte> bytes) {
  WireReader reader(bytes);
  if (reader.value<std::uint32_t>() != record_version) {
    fail(WEFT_ERR_OTHER, "a peer runs another version of Weft; use one version everywhere");
  }
  Record record;
  record.node = reader.value<std::uint64_t>();
  record.machine = reader.value<std::uint64_t>();
  record.view = reader.value<std::uint64_t>();
  record.collectives = reader.value<std::uint64_t>();
  record.checks = reader.value<std::uint8_t>() != 0;
  record.host_name = reader.text();
  record.doorbell = reader.value<weft_shared>();
  record.lender = reader.value<SocketAddress>();
  for (auto left = reader.value<std::uint32_t>(); left > 0; --left) {
    record.warnings.push_back(reader.value<std::uint64_t>());
  }
  for (auto left = reader.value<std::uint32_t>(); left > 0; --left) {
    Address& address = record.addresses.emplace_back();
    address.btl = reader.text();
    address.priority = reader.value<int>();
    const std::span<const std::byte> block = reader.block();
    address.bytes.assign(block.begin(), block.end());
  }
  return record;
}

Peer::~Peer() {
  connection.reset();
  known_peers->erase(name_);
  if (doorbell_ != nullptr) {
    unmap_shared(doorbell_);
  }
  if (record_) {
    forget_segment(record_->doorbell.segment);
    count_neighbours(!failure_ && shares_our_cpus(*record_) ? -1 : 0);
  }
}

Ref<Peer> Peer::find(weft_process_name name) {
  if (const auto known = known_peers->find(name); known != known_peers->end()) {
    return known->second;
  }
  Ref<Peer> peer = make_ref<Peer>(name);
  known_peers->emplace(name, peer.get());
  // A message from a rank of our job may come before any group has met that rank, so the job
  // itself counts as a group, and one that never goes.
  if (in_own_job(name)) {
    peer->retain();
    peer->join_group();
  }
  return peer;
}

Peer& Peer::self() {
  static Peer* const own = find(job().self).get();
  return *own;
}

Ref<Peer> Peer::owner_of(std::uint64_t segment) {
  const std::uint64_t rank = segment - segment_identity({job().self.job, 0});
  if (rank < static_cast<std::uint64_t>(job().ranks)) {
    return find({job().self.job, rank});
  }
  for (const auto& [name, peer] : *known_peers) {
    if (segment_identity(name) == segment && peer->record_) {
      return peer;
    }
  }
  return {};
}

std::vector<std::uint64_t> Peer::other_jobs() {
  std::vector<std::uint64_t> jobs;
  for (const auto& [name, peer] : *known_peers) {
    if (!in_own_job(name) && !(peer->failure_ && fault_tolerant()) &&
        (jobs.empty() || jobs.back() != name.job)) {
      jobs.push_back(name.job);
    }
  }
  return jobs;
}

Traffic Peer::traffic_with_all() {
  Traffic sum;
  for (const auto& [name, peer] : *known_peers) {
    if (peer->connection && !peer->has_ended() && !(peer->failure_ && fault_tolerant())) {
      sum.add(peer->connection->traffic());
    }
  }
  return sum;
}

std::string Peer::describe() const {
  return in_words(as_record());
}

ProcessRecord Peer::as_record() const {
  return {static_cast<std::int32_t>(name_.rank), in_own_job(name_) ? 0 : name_.job};
}

bool Peer::has_ended() const {
  return has_ended_ || (in_own_job(name_) && rank_board.has_ended(static_cast<int>(name_.rank)));
}

const Record& Peer::record() {
  if (!record_) {
    if (!in_own_job(name_)) {
      fail(WEFT_ERR_OTHER, "{} is not connected to this process", describe());
    }
    set_record(Record::decode(fetch_record(static_cast<int>(name_.rank))));
  }
  return *record_;
}

void Peer::set_record(Record record) {
  if (record_) {
    *record_ = std::move(record);
  } else {
    record_ = std::make_unique<Record>(std::move(record));
    count_neighbours(!failure_ && !in_own_job(name_) && shares_our_cpus(*record_) ? 1 : 0);
  }
  // Another job may have another launcher, through which it could not call on us to lend.
  if (!in_own_job(name_) && record_->node == job().node) {
    start_lending();
  }
}

std::uint64_t Peer::node() {
  if (in_own_job(name_)) {
    if (const std::optional<std::uint64_t> local = node_if_on_machine(name_.rank)) {
      return *local;
    }
  }
  return record().node;
}

bool Peer::shares_memory() {
  if (!shares_memory_) {
    shares_memory_ = on_this_node() && shares_memory_with(record());
  }
  return *shares_memory_;
}

weft_doorbell& Peer::doorbell() {
  if (doorbell_ == nullptr) {
    doorbell_ = static_cast<weft_doorbell*>(map_shared(record().doorbell, doorbell_size));
  }
  return *doorbell_;
}

void Peer::leave_group() {
  if (--groups_ != 0 || in_own_job(name_)) {
    return;
  }
  // The connection may hold the last reference.
  const Ref<Peer> alive(this);
  connection.reset();
  // A failed peer lasts for ever, but is never connected again. Its record stays, since a call that
  // is just introducing it may yet make a group with it.
  if (failure_ && record_) {
    forget_segment(record_->doorbell.segment);
    abandoned_peers->push_back(alive);
  }
  std::erase_if(*abandoned_peers, [](const Ref<Peer>& peer) {
    if (component_references->contains(peer.get())) {
      return false;
    }
    if (peer->groups_ == 0 && peer->doorbell_ != nullptr) {
      unmap_shared(std::exchange(peer->doorbell_, nullptr));
    }
    return true;
  });
}

void Peer::mark_failed(std::string reason) {
  if (!failure_) {
    failure_ = std::make_unique<const std::string>(std::move(reason));
    const bool is_neighbour = in_own_job(name_)
                                  ? node_if_on_machine(static_cast<int>(name_.rank)).has_value()
                                  : record_ && shares_our_cpus(*record_);
    count_neighbours(is_neighbour ? -1 : 0);
    if (!has_ended_) {
      failed_peers->peers_.emplace_back(this);
      launcher::note_lost_peer();
    }
    sleepers_have_news = true;
  }
}

void exchange_records(std::span<const std::byte> own) {
  Peer::self().set_record(Record::decode(own));
  share_record(with_collector(own));
}

weft_shared own_doorbell_location() {
  return locate_shareable(&own_doorbell(), doorbell_size).value();
}

const weft_peer_services peer_services = {
    .size = sizeof(weft_peer_services),
    .job = []() -> const weft_job* { return &job(); },
    .find = [](weft_process_name name) -> weft_peer* {
      return or_fatal([&] { return lend_to_component(name); });
    },
    .release = [](weft_peer* peer) { take_back_from_component(*static_cast<Peer*>(peer)); },
    .name = [](const weft_peer* peer) { return static_cast<const Peer*>(peer)->name(); },
    .describe =
        [](const weft_peer* peer) {
          // Plain bytes, since exit handlers run after a thread's destructors.
          thread_local std::array<char, 64> text;
          const std::string words = static_cast<const Peer*>(peer)->describe();
          text[words.copy(text.data(), text.size() - 1)] = '\0';
          return static_cast<const char*>(text.data());
        },
    .node =
        [](weft_peer* peer) { return or_fatal([&] { return static_cast<Peer*>(peer)->node(); }); },
    .doorbell =
        [](weft_peer* peer, weft_doorbell** doorbell) {
          return guarded([&] { *doorbell = &static_cast<Peer*>(peer)->doorbell(); });
        },
    .binding =
        [](const weft_binding** binding) { return guarded([&] { *binding = &own_binding(); }); },
    .failure = [](const weft_peer* peer) -> const char* {
      const std::string* reason = static_cast<const Peer*>(peer)->failure();
      return reason != nullptr ? reason->c_str() : nullptr;
    },
    .failed = [](std::size_t index) -> weft_peer* {
      return index < failed_peers->all().size() ? failed_peers->all()[index].get() : nullptr;
    },
    .add_failure_watch = add_failure_watch,
    .remove_failure_watch = remove_failure_watch,
};

}  // namespace weft
