// A long put or get that the btl's own do not carry travels as one matched message, which a record
// announces. So it is copied as any message is: in the way that the btl finds quickest, and by both
// processes at once.
#pragma once

#include "outbox.hpp"

namespace weft::osc_rdma {

inline constinit int first_tag = 0;
inline constinit std::uint64_t long_messages = 0;

/// This process's end of those with one rank. They match in the order of their records.
class LongMessages {
 public:
  LongMessages(weft_communicator* communicator, int rank, Outbox& outbox)
      : communicator_(communicator), rank_(rank), outbox_(outbox) {}
  LongMessages(const LongMessages&) = delete;
  LongMessages& operator=(const LongMessages&) = delete;

  /// `kind` is `long_put` or `long_get`. Answers WEFT_OK, or WEFT_PENDING until `local` is done
  /// with.
  weft_status start(Kind kind, std::uint64_t address, weft_run local, weft_completion* completion) {
    const std::uint64_t size = local.size;
    outbox_.add({.kind = kind, .size = sizeof size, .address = address}, Departure::now, &size);
    ++long_messages;
    unreceipted_ += kind == Kind::long_put ? 1 : 0;
    // The target now counts on it.
    return or_fatal([&] {
      return kind == Kind::long_put ? send(kind, local, completion)
                                    : receive(kind, local, completion);
    });
  }

  /// The puts that have yet to arrive.
  std::int64_t unreceipted() const { return unreceipted_; }

  /// For the records of these kinds.
  void serve(const Record& record, const std::byte* body) {
    const weft_run memory{reinterpret_cast<void*>(record.address),
                          *reinterpret_cast<const std::uint64_t*>(body)};
    if (record.kind == Kind::long_get) {
      serve_get(memory);
    } else if (receive(record.kind, memory, &arrival_) == WEFT_OK) {
      outbox_.add({Kind::receipt}, Departure::now);
    } else {
      ++serving_;
    }
  }
  void take_receipt() { --unreceipted_; }
  /// The rank is dead.
  void expect_no_receipts() { unreceipted_ = 0; }

  /// Whether a message of that rank's may still touch our memory, though the rank may be dead.
  bool is_serving() const { return serving_ != 0; }

 private:
  struct Served : weft_completion {
    LongMessages& messages;
  };

  /// The origin may have all the data, and free the window, before the send is seen to be over.
  /// Only one that dies can leave the send with memory still to read.
  void serve_get(weft_run memory) {
    static weft_completion unheeded{
        [](weft_completion*, weft_status status) { or_fatal([&] { check(status); }); }};
    if (host->peers->job()->fault_tolerant == 0) {
      send(Kind::long_get, memory, &unheeded);
    } else if (send(Kind::long_get, memory, &departure_) == WEFT_PENDING) {
      ++serving_;
    }
  }

  static void served(weft_completion* self, weft_status status) {
    LongMessages& messages = static_cast<Served*>(self)->messages;
    --messages.serving_;
    or_fatal([&] {
      if (!is_survivable(status) && check(status) == WEFT_OK && self == &messages.arrival_) {
        messages.outbox_.add({Kind::receipt}, Departure::now);
      }
    });
  }

  static int tag_of(Kind kind) { return first_tag + (kind == Kind::long_put ? 0 : 1); }
  static weft_buffer bytes_of(weft_run run) {
    return {run.base, static_cast<std::int64_t>(run.size), host->data->byte()};
  }
  weft_status send(Kind kind, weft_run data, weft_completion* completion) {
    const weft_buffer buffer = bytes_of(data);
    return check(host->messages->send(communicator_, rank_, tag_of(kind), &buffer, completion));
  }
  weft_status receive(Kind kind, weft_run data, weft_completion* completion) {
    const weft_buffer buffer = bytes_of(data);
    return check(
        host->messages->receive(communicator_, rank_, tag_of(kind), &buffer, completion, nullptr));
  }

  weft_communicator* communicator_;
  int rank_;
  Outbox& outbox_;
  std::int64_t unreceipted_ = 0;
  std::int64_t serving_ = 0;
  Served arrival_{{served}, *this};
  Served departure_{{served}, *this};
};

}  // namespace weft::osc_rdma
