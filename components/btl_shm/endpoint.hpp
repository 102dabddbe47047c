// The sending side: a ring that this process has claimed in a peer's inbox.
#pragma once

#include <weft/services/progress.h>

#include <memory>
#include <weft/copy/engine.hpp>
#include <weft/plugin.hpp>

#include "cells.hpp"
#include "directory.hpp"
#include "settings.hpp"

struct weft_endpoint {};

namespace weft::shm {

/// Where a long frame is packed: in the room that was reserved, or aside, to be copied there.
enum class Packing : std::uint8_t { in_place, aside };

class Endpoint : public weft_endpoint {
 public:
  Endpoint(weft_peer* other, const Address& address, const Settings& own_settings, CellPool& pool);
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  ~Endpoint();

  static Endpoint& of(weft_endpoint* plain) { return *static_cast<Endpoint*>(plain); }

  /// It is watched before its memory is mapped, which shows that the pid was still its own.
  const Process process;

  void wake() const { weft_ring(host->progress, doorbell_); }
  /// Comes after each frame. It is `wake`, with one branch for both ways of not being heard.
  void announce_frame() const {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const std::uint32_t attention =
        std::atomic_ref(doorbell_->attention).load(std::memory_order_relaxed);
    if ((attention | writer.call_wanted()) != 0) [[unlikely]] {
      call_reader();
    }
  }
  weft_connection connection();
  /// The peer's. It is mapped at its first use, unless the peer might be dead by then.
  Stage& stage();
  std::optional<Cell> take_cell() {
    return settings.copy_way == CopyWay::streaming ? std::nullopt : cells.take();
  }
  /// Of a cell that the peer has sent.
  const std::byte* memory_of(Cell cell) const {
    cells.meet(stage_location_);
    return cells.memory_of(cell);
  }
  /// Room for the payload of a frame, in a cell if there is one. `commit` comes next.
  std::byte* reserve(std::uint32_t size);
  void commit(std::uint32_t kind, weft_frame_header header, std::uint32_t size);
  bool reserved_a_cell() const { return reserved_cell_.has_value(); }

  /// Copies into memory that the peer will read.
  void store(void* destination, const void* source, std::size_t size, bool into_cell);
  void note_fetched(std::uint64_t by_two_copies, std::uint64_t by_one) const;
  CopyChooser& copies();

  /// Whether the kernel is still worth asking to copy to and from this peer.
  bool kernel_copies() const { return kernel_copies_; }
  bool may_die_unseen() const { return settings.fault_tolerant && !process.is_watched(); }
  /// Whether the core has given the peer up while it may still be at work in our memory.
  bool has_failed_alive() const;
  /// Call it with errno as a copy has left it.
  void note_failed_copy();

 private:
  Directory& directory() const { return *static_cast<Directory*>(directory_.get()); }
  std::uint32_t claim_ring(const InboxShape& shape) const;
  void announce(RingState next) const;
  void call_reader() const noexcept;
  void trace(std::string_view deed) const;
  StoreChooser& stores();

  weft_peer* peer_;
  Mapping directory_;
  weft_doorbell* doorbell_;
  bool kernel_copies_;

 public:
  const std::uint32_t ring;

 private:
  RingShape shape_;
  Mapping ring_memory_;

 public:
  RingWriter writer;
  /// How many long messages the peer has been offered and has not yet fetched.
  std::int64_t open_offers = 0;
  const Settings& settings;
  Cells& cells;
  Contest<Packing, 32> packings;

 private:
  weft_shared stage_location_;
  Mapping stage_;
  std::optional<Cell> reserved_cell_;
  /// The copy engine's choosers for this peer are made at their first use.
  std::unique_ptr<StoreChooser> stores_;
  std::unique_ptr<CopyChooser> copies_;
};

}  // namespace weft::shm
