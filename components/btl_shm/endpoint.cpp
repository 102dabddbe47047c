// Claiming a ring in a peer's inbox, which needs nothing of the peer, and giving it back.
#include "endpoint.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace weft::shm {
namespace {

/// Beyond this a rendezvous adds little time, and spares an early message its third copy.
constexpr std::size_t longest_eager = std::size_t{64} << 10;

weft_doorbell* doorbell_of(weft_peer* peer) {
  weft_doorbell* doorbell = nullptr;
  check(host->peers->doorbell(peer, &doorbell));
  return doorbell;
}

weft_shared own_doorbell() {
  weft_peer* self = host->peers->find(host->peers->job()->self);
  weft_shared location{};
  host->memory->locate(doorbell_of(self), line_size, &location);
  host->peers->release(self);
  return location;
}

/// Elsewhere the peer's pid may name a stranger, or this very process.
bool in_our_pid_namespace(const Address& address, const Settings& settings) {
  return address.pid_namespace != 0 && address.pid_namespace == settings.pid_namespace;
}

void explain_two_copies(const weft_peer* peer, std::string_view reason) {
  const std::string text = fmt::format("btl shm copies long messages to and from {} twice, as {}",
                                       host->peers->describe(peer), reason);
  host->report->trace("btl", 1, text.c_str());
  host->report->explain(text.c_str());
}

}  // namespace

Endpoint::Endpoint(weft_peer* other, const Address& address, const Settings& own_settings,
                   CellPool& pool)
    : process(in_our_pid_namespace(address, own_settings) ? address.inbox.pid : 0,
              own_settings.fault_tolerant),
      peer_(other),
      directory_(map_part(address.inbox, 0, address.shape.directory_size())),
      doorbell_(doorbell_of(other)),
      kernel_copies_(own_settings.single_copy && in_our_pid_namespace(address, own_settings)),
      ring(claim_ring(address.shape)),
      shape_(address.shape.shape_of(ring)),
      ring_memory_(map_part(address.inbox, address.shape.offset_of(ring), shape_.footprint())),
      writer(ring_memory_.get(), shape_),
      settings(own_settings),
      cells(pool.shared_with(host->peers->name(other))),
      stage_location_(address.inbox) {
  stage_location_.offset += address.shape.stage_offset();
  if (settings.fault_tolerant) {
    // What the peer leaves there stays readable after its death. It sends cells only to a process
    // that has sent to it.
    stage();
    cells.meet(stage_location_);
  }
  RingHead& head = writer.head();
  head.sender = host->peers->job()->self;
  head.sender_doorbell = own_doorbell();
  head.sender_stage = pool.location();
  head.sender_pid_namespace = settings.pid_namespace;
  head.serial = directory().rings_claimed.fetch_add(1);
  announce(RingState::open);
  if (settings.single_copy && process.pid() == 0) {
    explain_two_copies(peer_, "it is in another PID namespace");
  } else if (may_die_unseen() && std::exchange(kernel_copies_, false)) {
    explain_two_copies(peer_, "pidfd_open fails, and so its death would go unseen");
  }
}

Endpoint::~Endpoint() {
  announce(RingState::closed);
}

std::uint32_t Endpoint::claim_ring(const InboxShape& shape) const {
  for (std::uint32_t index = 0; index < shape.rings; ++index) {
    RingState seen = directory().state(index).load();
    if (seen == RingState::free &&
        directory().state(index).compare_exchange_strong(seen, RingState::claimed)) {
      return index;
    }
  }
  fail(WEFT_ERR_OTHER, "all {} rings of {} are taken; raise its btl_shm_spare_rings", shape.rings,
       std::string(host->peers->describe(peer_)));
}

/// It does not wake the peer: the first frame does, and a closed ring can wait.
void Endpoint::announce(RingState next) const {
  directory().state(ring).store(next);
  directory().news.fetch_or(Directory::states_changed);
}

[[gnu::noinline]] void Endpoint::call_reader() const noexcept {
  if (writer.take_wish_for_call()) {
    directory().news.fetch_or(Rota::call_of(ring));
  }
  wake();
}

weft_connection Endpoint::connection() {
  return {
      .endpoint = this,
      .max_payload = shape_.max_payload(),
      .eager_limit = std::min(settings.eager_limit.value_or(longest_eager), shape_.max_payload()),
      .fragment_size = std::min(settings.fragment_size, shape_.max_payload())};
}

std::byte* Endpoint::reserve(std::uint32_t size) {
  if (size >= StoreChooser::shortest) {
    writer.prefetch_slot();
  }
  if (Cell::suits(size) && writer.reserve(sizeof(Cell)) != nullptr) {
    if ((reserved_cell_ = take_cell())) {
      return cells.memory_of(*reserved_cell_);
    }
  }
  return writer.reserve(size);
}

void Endpoint::commit(std::uint32_t kind, weft_frame_header header, std::uint32_t size) {
  if (const std::optional<Cell> cell = std::exchange(reserved_cell_, std::nullopt)) {
    std::memcpy(writer.reserve(sizeof(Cell)), &*cell, sizeof(Cell));
    size |= Slot::payload_elsewhere;
  }
  writer.commit(kind, header, size);
  announce_frame();
}

Stage& Endpoint::stage() {
  if (!stage_) {
    stage_ = map_part(stage_location_, 0, sizeof(Stage));
  }
  return *static_cast<Stage*>(stage_.get());
}

StoreChooser& Endpoint::stores() {
  if (stores_) {
    return *stores_;
  }
  std::optional<Stores> forced;
  if (settings.copy_way == CopyWay::streaming) {
    forced = Stores::streaming;
  } else if (settings.copy_way != CopyWay::observed || host->progress->crowded() != 0) {
    // Ranks that take turns on a CPU also share its caches.
    forced = Stores::cached;
  }
  stores_ = std::make_unique<StoreChooser>(forced);
  return *stores_;
}

void Endpoint::store(void* destination, const void* source, std::size_t size, bool into_cell) {
  if (into_cell || size < StoreChooser::shortest) {
    std::memcpy(destination, source, size);
    if (settings.traced && into_cell) [[unlikely]] {
      trace(fmt::format("put {} bytes in a cell for", size));
    }
    return;
  }
  const std::size_t streamed = stores().copy(destination, source, size);
  if (settings.traced && streamed > 0) [[unlikely]] {
    trace(fmt::format("streamed {} bytes to", streamed));
  }
}

void Endpoint::note_fetched(std::uint64_t by_two_copies, std::uint64_t by_one) const {
  if (settings.traced) [[unlikely]] {
    trace(fmt::format("fetched {} bytes by two copies and {} by one from", by_two_copies, by_one));
  }
}

void Endpoint::trace(std::string_view deed) const {
  const std::string text = fmt::format("btl shm {} {}", deed, host->peers->describe(peer_));
  host->report->trace("btl", Settings::trace_level, text.c_str());
}

CopyChooser& Endpoint::copies() {
  if (!copies_) {
    copies_ = std::make_unique<CopyChooser>();
  }
  return *copies_;
}

bool Endpoint::has_failed_alive() const {
  return settings.fault_tolerant && host->peers->failure(peer_) != nullptr && !process.has_ended();
}

void Endpoint::note_failed_copy() {
  // A fault is down to this one buffer, such as a device's memory.
  const int reason = errno;
  if (reason != EFAULT && std::exchange(kernel_copies_, false)) {
    explain_two_copies(peer_,
                       "process_vm_readv and process_vm_writev fail: " + system_reason(reason));
  }
}

}  // namespace weft::shm
