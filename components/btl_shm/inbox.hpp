// The receiving side: this process's rings, and the polling of those that have a sender.
#pragma once

#include <weft/services/progress.h>
#include <weft/services/transport.h>

#include <list>
#include <weft/plugin.hpp>

#include "cells.hpp"
#include "directory.hpp"
#include "settings.hpp"

namespace weft::shm {

class Inbox : private weft_failure_watch {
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
    const bool has_news = directory_->news.load(std::memory_order_relaxed) != 0 && read_news();
    return rota_.take_turn([this](Rota::Ring& ring) {
      return deliver_from(static_cast<Sender&>(ring));
    }) || has_news;
  }

  /// The last look before a sleep, which takes in the dormant rings.
  bool is_empty() { return !rota_.wake_any_with_frames(); }

 private:
  struct Sender : Rota::Ring {
    weft_peer* peer;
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
  bool read_news() noexcept;
  void read_directory();
  void adopt_new_rings();
  void free_ring(Sender& sender);
  static void close_rings_of_the_dead(weft_failure_watch* self);

  Directory* directory_ = nullptr;
  Rota rota_;
  /// In the order in which their rings were claimed.
  std::list<Sender> senders_;
  decltype(weft_transport_services::deliver) deliver_ = host->transport->deliver;
  Address address_{};
  std::optional<CellPool> cell_pool_;
};

}  // namespace weft::shm
