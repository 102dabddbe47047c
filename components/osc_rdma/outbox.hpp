// The records on their way to one rank. Short ones gather here, so that a put and its flush, or a
// stream of small operations, travel as one message.
#pragma once

#include <weft/services/messages.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <vector>
#include <weft/copy/engine.hpp>
#include <weft/osc/shared_locks.hpp>
#include <weft/plugin.hpp>

#include "protocol.hpp"

namespace weft::osc_rdma {

enum class Departure {
  later,
  now,
  now_to_be_confirmed  ///< With Tag::confirm.
};

/// A method that fails has not taken its own record, and has lost no earlier one.
class Outbox {
 public:
  Outbox(weft_communicator* communicator, int rank) : communicator_(communicator), rank_(rank) {
    check(host->messages->payload_limit(communicator, rank, &limit_));
    limit_ = std::min(limit_, longest_message) & ~(alignof(Record) - 1);
    // Ranks that take turns on a CPU also share its caches.
    if (on_this_node(communicator, rank) && host->progress->crowded() == 0) {
      stores_ = std::make_unique<StoreChooser>();
    }
  }

  /// The most data that one record can carry to the rank. It says nothing of the way back.
  std::size_t largest_piece() const { return limit_ - sizeof(Record) - sizeof(Place); }
  const weft_communicator* communicator() const { return communicator_; }
  int rank() const { return rank_; }
  bool empty() const { return used_ == 0; }

  /// `fill` writes the body, and calls nothing but data services. This never waits.
  template <class Fill>
  void write(const Record& record, Departure departure, Fill fill) {
    const std::size_t size = sizeof(Record) + padded(body_size(record));
    const bool alone = size > longest_gathered;
    if (alone || used_ + size > limit_) {
      send();
    }
    std::byte* place = alone ? reserve(size) : room(size);
    new (place) Record(record);
    fill(place + sizeof(Record));
    const Tag tag = departure == Departure::now_to_be_confirmed ? Tag::confirm : Tag::plain;
    if (alone) {
      commit(tag);
    } else if (departure == Departure::later) {
      used_ += size;
    } else {
      send_gathered(used_ + size, tag);
    }
  }

  /// For a `fill` whose data is one run.
  void copy_in(void* body, const void* data, std::size_t size) {
    if (size >= shortest_streamed && stores_) {
      copy_long(body, data, size);
    } else {
      move_bytes(body, data, size);
    }
  }

  void add(const Record& record, Departure departure, const void* body = nullptr) {
    write(record, departure, [&](std::byte* to) {
      if (body != nullptr) {
        std::memcpy(to, body, record.size);
      }
    });
  }

  void send(Tag tag = Tag::plain) {
    if (!empty() || tag != Tag::plain) {
      send_gathered(used_, tag);
    }
  }

  /// Whether messages are piling up on this side, so that more should wait.
  bool congested() {
    maybe_congested_ = maybe_congested_ && host->messages->congested(communicator_, rank_) != 0;
    return maybe_congested_;
  }

 private:
  /// The target works on one piece of a long operation while the next is being packed. With its
  /// headers a piece still fits one packet of 64 KiB; a second for a few bytes costs half as much
  /// again.
  static constexpr std::size_t longest_message = 63 << 10;
  static constexpr std::size_t longest_gathered = 1 << 10;
  /// Streaming anything shorter costs a target that is near more than the writer can see.
  static constexpr std::size_t shortest_streamed = 8 << 10;

  [[gnu::noinline]] void copy_long(void* body, const void* data, std::size_t size) {
    stores_->copy(body, data, size);
  }

  std::byte* room(std::size_t size) {
    if (used_ + size > gathered_.size()) {
      gathered_.resize(2 * (used_ + size));
    }
    return gathered_.data() + used_;
  }

  void send_gathered(std::size_t size, Tag tag) {
    std::copy_n(gathered_.data(), size, reserve(size));
    commit(tag);
    used_ = 0;
  }

  std::byte* reserve(std::size_t size) {
    void* payload = nullptr;
    check(host->messages->reserve(communicator_, rank_, size, &payload));
    return static_cast<std::byte*>(payload);
  }

  void commit(Tag tag) {
    maybe_congested_ = true;
    check(host->messages->commit(communicator_, rank_, static_cast<int>(tag)));
  }

  weft_communicator* communicator_;
  int rank_;
  bool maybe_congested_ = false;
  std::size_t limit_ = 0;
  std::size_t used_ = 0;
  std::vector<std::byte> gathered_;
  /// Null unless another core reads what is reserved.
  std::unique_ptr<StoreChooser> stores_;
};

}  // namespace weft::osc_rdma
