// Making the inbox, and following senders as they come and go.
#include "inbox.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <weft/copy/engine.hpp>

namespace weft::shm {
namespace {

constexpr std::size_t small_ring_payload = std::size_t{8} << 10;

InboxShape choose_shape(const Settings& settings) {
  const auto small_data = static_cast<std::uint32_t>(
      std::bit_ceil(4 * std::max<std::size_t>(settings.eager_limit.value_or(small_ring_payload),
                                              WEFT_BTL_MIN_PAYLOAD)));
  const auto large_data = static_cast<std::uint32_t>(std::bit_ceil(settings.ring_size));
  return {
      .rings = static_cast<std::uint32_t>(host->peers->job()->ranks_on_node + settings.spare_rings),
      .large_rings = static_cast<std::uint32_t>(settings.large_rings),
      .large = {256, std::max(large_data, small_data)},
      .small = {32, small_data}};
}

}  // namespace

Inbox::Inbox(const Settings& settings) : weft_failure_watch{close_rings_of_the_dead} {
  address_.shape = choose_shape(settings);
  address_.pid_namespace = settings.pid_namespace;
  const std::size_t size = address_.shape.stage_offset() + sizeof(Stage);
  void* memory = nullptr;
  check(host->memory->allocate(size, 4096, &memory));
  directory_ = static_cast<Directory*>(memory);
  host->memory->locate(memory, size, &address_.inbox);
  cell_pool_.emplace(stage());
  if (settings.fault_tolerant) {
    host->peers->add_failure_watch(this);
  }
}

/// The memory stays: a peer that has not yet finished may still write to it.
Inbox::~Inbox() {
  host->peers->remove_failure_watch(this);
  for (const Sender& sender : senders_) {
    forget(sender);
  }
}

void Inbox::forget(const Sender& sender) {
  if (sender.doorbell != nullptr) {
    host->memory->unmap(sender.doorbell);
  }
  host->peers->release(sender.peer);
}

[[gnu::noinline]] int Inbox::deliver_long(Sender& sender, Frame frame) const noexcept {
  Cells& cells = *sender.cells;
  if (frame.size % Slot::payload_elsewhere >= StoreChooser::shortest) {
    sender.reader.prefetch_slot();
  }
  if (frame.size < Slot::payload_elsewhere) {
    cells.earn();
    return deliver_(sender.peer, frame.kind, frame.header, frame.payload, frame.size);
  }
  return or_fatal([&] {
    Cell cell{};
    std::memcpy(&cell, frame.payload, sizeof cell);
    cell = cell.as_the_peer_sees_it();
    cells.meet(sender.reader.head().sender_stage);
    const int enough = deliver_(sender.peer, frame.kind, frame.header, cells.memory_of(cell),
                                frame.size - Slot::payload_elsewhere);
    cells.keep(cell);
    return enough;
  });
}

void Inbox::report_to(Sender& sender) {
  if (!sender.reader.report()) {
    return;
  }
  // A sender whose memory cannot be mapped has ended.
  if (sender.doorbell != nullptr || host->memory->map(&sender.reader.head().sender_doorbell,
                                                      line_size, &sender.doorbell) == WEFT_OK) {
    host->progress->ring(static_cast<weft_doorbell*>(sender.doorbell));
  }
}

/// Returns whether rings have opened or closed.
[[gnu::noinline]] bool Inbox::read_news() noexcept {
  const std::uint64_t news = directory_->news.exchange(0);
  rota_.answer(news & ~Directory::states_changed);
  if ((news & Directory::states_changed) == 0) {
    return false;
  }
  or_fatal([this] { read_directory(); });
  return true;
}

/// A peer closes one ring before it opens the next. So once its new ring is adopted, its old one is
/// seen to be closed, and is emptied first.
void Inbox::read_directory() {
  adopt_new_rings();
  for (auto sender = senders_.begin(); sender != senders_.end();) {
    if (directory_->state(sender->number).load() == RingState::closed) {
      free_ring(*sender);
      sender = senders_.erase(sender);
    } else {
      ++sender;
    }
  }
}

/// It looks until it finds nothing new, as a peer's earlier ring may lie before its later one.
void Inbox::adopt_new_rings() {
  std::list<Sender> adopted;
  for (std::size_t before = SIZE_MAX; before != adopted.size();) {
    before = adopted.size();
    for (std::uint32_t ring = 0; ring < address_.shape.rings; ++ring) {
      if (directory_->state(ring).load() >= RingState::open && !rota_.has(ring)) {
        RingHead& head = head_of(ring);
        adopted.push_back({{RingReader(&head, address_.shape.shape_of(ring)), ring},
                           host->peers->find(head.sender),
                           nullptr,
                           &cell_pool_->shared_with(head.sender)});
        rota_.add(adopted.back());
      }
    }
  }
  adopted.sort([](const Sender& one, const Sender& other) {
    return one.reader.head().serial < other.reader.head().serial;
  });
  senders_.splice(senders_.end(), adopted);
}

void Inbox::free_ring(Sender& sender) {
  while (sender.reader.has_frame()) {
    deliver_from(sender);
  }
  rota_.remove(sender);
  forget(sender);
  std::memset(static_cast<void*>(&sender.reader.head()), 0,
              sizeof(RingHead) + sender.reader.capacity() * sizeof(Slot));
  directory_->state(sender.number).store(RingState::free);
}

/// Their replacements need the rings. A peer that has failed may still be running, and writing to
/// its ring, so the kernel is asked too. One of another job keeps its ring open until it exits.
void Inbox::close_rings_of_the_dead(weft_failure_watch* self) {
  const Inbox& inbox = *static_cast<Inbox*>(self);
  for (const Sender& sender : inbox.senders_) {
    const RingHead& head = sender.reader.head();
    const bool may_have_gone = host->peers->failure(sender.peer) != nullptr ||
                               head.sender.job != host->peers->job()->self.job;
    if (may_have_gone && head.sender_pid_namespace != 0 &&
        head.sender_pid_namespace == inbox.address_.pid_namespace &&
        Process(head.sender_doorbell.pid, true).has_ended()) {
      inbox.directory_->state(sender.number).store(RingState::closed);
      inbox.directory_->news.fetch_or(Directory::states_changed);
    }
  }
}

}  // namespace weft::shm
