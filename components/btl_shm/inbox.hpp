// The receiving side: this process's rings, and the polling of those that have a sender.
#pragma once

#include <weft/services/progress.h>
#include <weft/services/transport.h>

#include <vector>
#include <weft/plugin.hpp>

#include "cells.hpp"
#include "directory.hpp"
#include "settings.hpp"

namespace weft::shm {

class Inbox {
 public:
  explicit Inbox(const Settings& settings);
  Inbox(const Inbox&) = delete;
  Inbox& operator=(const Inbox&) = delete;
  ~Inbox();

  Address& address() { return address_; }
  RingHead& head_of(std::uint32_t ring) const {
    return *reinterpret_cast<RingHead*>(reinterpret_cast<std::byte*>(directory_) +
                                        address_.shape.offset_of(ring));
  }

  Stage& stage() const {
    return *reinterpret_cast<Stage*>(reinterpret_cast<std::byte*>(directory_) +
                                     address_.shape.stage_offset());
  }

  CellPool& cell_pool() { return *cell_pool_; }

  /// Delivers frames. Returns whether there was anything to do.
  bool poll() {
    bool busy = directory_->changes.load(std::memory_order_acquire) != changes_seen_;
    if (busy) [[unlikely]] {
      read_directory();
    }
    // A turn may end early, so each starts after the last one's end, and no sender is starved.
    for (std::size_t left = senders_.size(); left > 0; --left) {
      Sender& sender = senders_[next_];
      next_ = next_ + 1 < senders_.size() ? next_ + 1 : 0;
      if (sender.reader.has_frame()) {
        busy = true;
        if (deliver_from(sender)) {
          break;
        }
      }
    }
    return busy;
  }

 private:
  struct Sender {
    RingReader reader;
    weft_peer* peer;
    std::uint32_t ring;
    /// Mapped when the sender first has to be woken.
    void* doorbell;
    Cells* cells;
  };

  /// Returns whether the core has asked to end the turn.
  bool deliver_from(Sender& sender) {
    std::uint32_t left = sender.reader.capacity();
    do {
      const Frame frame = sender.reader.take();
      const int enough =
          frame.size >= Cell::shortest
              ? deliver_long(sender, frame)
              : deliver_(sender.peer, frame.kind, frame.header, frame.payload, frame.size);
      if (sender.reader.report_is_due()) [[unlikely]] {
        report_to(sender);
      }
      if (enough != 0) {
        return true;
      }
    } while (--left > 0 && sender.reader.has_frame());
    return false;
  }

  int deliver_long(Sender& sender, Frame frame) const noexcept;
  static void report_to(Sender& sender);
  static void forget(const Sender& sender);
  void read_directory() noexcept;
  void adopt_new_rings();
  void free_ring(Sender& sender);

  Directory* directory_ = nullptr;
  std::uint32_t changes_seen_ = 0;
  std::size_t next_ = 0;
  /// In the order in which their rings were claimed.
  std::vector<Sender> senders_;
  decltype(weft_transport_services::deliver) deliver_ = host->transport->deliver;
  std::vector<bool> adopted_;
  Address address_{};
  std::optional<CellPool> cell_pool_;
};

}  // namespace weft::shm
