// This process as the origin of operations on one other rank: what it has sent, and what it awaits.
#pragma once

#include <weft/osc.h>
#include <weft/services/remote.h>

#include <deque>
#include <optional>

#include "held_type.hpp"
#include "long_messages.hpp"
#include "server.hpp"
#include "waiting.hpp"
#include "way_chooser.hpp"

namespace weft::osc_rdma {

/// A put, a get or an update.
struct Access {
  weft_operation_id operation;
  const weft_buffer* operand = nullptr;
  const weft_buffer* result = nullptr;
  const void* compare = nullptr;
  /// What must not be cut in two; null for a put or a get.
  const weft_datatype* element = nullptr;
};

/// How far a flush sees operations through.
enum class Reach : std::uint8_t {
  origin,
  in_order,  ///< Also, the target has carried them out before it takes any later message.
  target
};

/// What carries an operation that does not travel as records.
enum class Carrier : std::uint8_t { long_message, btl };

/// A method that waits lets other threads in, so every record that it sends stands on its own.
class Partner {
 public:
  Partner(weft_communicator* communicator, int rank);

  /// By messages. Returns once the operand has been packed, and waits while too much is in flight.
  /// Answers as the osc's entries do. After a failure, nothing more is written to the result.
  weft_status send(const Access& access, const weft_buffer& target, weft_completion* completion);

  /// Between dense buffers. It waits while too many are under way. WEFT_DECLINED if the btl cannot
  /// do it now.
  weft_status transfer(Access access, Carrier carrier, weft_access* memory,
                       const weft_buffer& target, weft_completion* completion);
  /// Whether an operation would finish sooner by messages than through the btl's put or get.
  bool prefers_short_message(Direction direction, std::uint64_t size);
  bool prefers_long_message(Direction direction, std::uint64_t size);
  /// Keeps both ranks ready to go back to messages. It may wait.
  void after_btl_transfer();
  void take_absence() {
    if (ways_) {
      ways_->note_absence();
    }
  }
  bool is_on_this_node() const { return doorbell_ != nullptr; }
  /// An operation's request has ended.
  void note_request_over() {
    if (ways_ && transfers_ == 0 && awaited_.empty()) {
      ways_->end_turn_by_request();
    }
  }

  /// Sends a record, and waits for its answer.
  void ask(const Record& record, const char* what);
  /// Takes the next part of the oldest awaited answer.
  void take_answer(const std::byte* data, std::size_t size);

  /// A flush has two halves, so that those of many partners can overlap.
  void start_flush(Reach reach);
  /// Starts a flush that ends with `record`, which gets no answer of its own.
  void start_flush_with(const Record& record);
  void finish_flush(Reach reach = Reach::target);
  /// Waits for what does not travel as records.
  void finish_transfers();
  /// Gives, once, the failure of a transfer that had no completion, or of what a death has ended.
  std::optional<Error> take_failure() { return std::exchange(failure_, std::nullopt); }
  /// Throws that.
  void report_failure();
  /// Whether a flush would have nothing to do.
  bool is_settled() const {
    return operations_ == operations_flushed_ && !transferred_since_flush_ && !unconfirmed_ &&
           outbox.empty() && awaited_.empty() && transfers_are_over(Reach::target) && !failure_;
  }

  /// The rank has died. Ends all that waits for its answers; the btl ends the transfers.
  void lose();
  bool is_lost() const { return lost_; }
  void require_living() const {
    if (lost_) [[unlikely]] {
      fail(WEFT_ERR_PROC_ABORTED, "{}", failure_of(outbox.communicator(), outbox.rank()));
    }
  }
  /// For memory that the rank has finished with, unless it has died.
  void finish_serving();

  Outbox outbox;
  LongMessages long_messages;
  /// For what that rank sends as an origin.
  Server server;
  /// Whether Partners has it among the unsettled.
  bool listed = false;

 private:
  /// Where the `size` bytes that an answer still lacks go: with a type to `place` in a buffer,
  /// otherwise to `base`, or nowhere if that is null.
  struct Awaited {
    std::byte* base = nullptr;
    std::size_t size = 0;
    HeldType type;
    Place place{};
    weft_completion* completion = nullptr;
    /// The number of the `send` that asked for it, or 0.
    std::uint64_t operation = 0;
  };
  struct Transfer;

  void send_pieces(Access access, const weft_buffer& target, Departure last,
                   std::uint64_t operation);
  void send_piece(const Access& access, const weft_buffer& target, std::int64_t offset,
                  std::size_t size, Departure departure);
  void note_sent(const Access& access, std::int64_t offset, std::size_t size,
                 std::uint64_t operation);
  void send_type(const weft_datatype* type);
  Awaited& await(std::size_t size);
  void await_into(const weft_buffer& result, std::int64_t offset, std::size_t size,
                  std::uint64_t operation);
  void discard_answers(std::uint64_t operation);
  bool has_room();
  bool is_attentive();
  bool transfers_are_over(Reach reach) const {
    return transfers_ == 0 && (reach == Reach::origin || long_messages.unreceipted() == 0);
  }

  std::deque<Awaited> awaited_;
  std::size_t awaited_bytes_ = 0;
  std::uint64_t operations_ = 0;
  std::uint64_t operations_flushed_ = 0;
  /// Whether the last flush followed a single operation. The next then leaves at once, and asks for
  /// the confirmation that its flush is likely to need.
  bool flushes_each_ = false;
  /// Counts of all answers so far; a flush waits until `answered_` reaches `flushed_`.
  std::uint64_t answered_ = 0;
  std::uint64_t flushed_ = 0;
  /// Whether a record was sent after the last one that gets an answer.
  bool unconfirmed_ = false;
  /// The operations up to this one were left to the target to carry out in order.
  std::uint64_t operations_left_to_target_ = 0;
  /// The target has a type with the same exported bytes.
  HeldType last_type_;

  std::int64_t transfers_ = 0;
  bool transferred_since_flush_ = false;
  std::optional<Error> failure_;
  bool lost_ = false;
  /// These are null unless the rank is on this node.
  weft_doorbell* doorbell_ = nullptr;
  std::unique_ptr<WayChooser> ways_;
};

}  // namespace weft::osc_rdma
