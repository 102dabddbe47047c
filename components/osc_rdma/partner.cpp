// Cutting operations into records, matching answers with them, and counting the btl's transfers.
#include "partner.hpp"

#include <tuple>
#include <utility>
#include <weft/osc/shared_locks.hpp>

namespace weft::osc_rdma {
namespace {

/// The target cannot wait for room to answer, so this bounds what it may have to queue for us.
constexpr std::size_t most_awaited_bytes = 1 << 20;
/// Each takes memory until it is over, and a long message does so at the target too.
constexpr std::int64_t most_transfers = 256;
/// A flush that has looked this often for its answer is overdue.
constexpr std::int64_t turns_of_a_slow_answer = 500;

bool same_bytes(weft_run left, weft_run right) {
  return left.size == right.size && std::memcmp(left.base, right.base, left.size) == 0;
}

}  // namespace

Partner::Partner(weft_communicator* communicator, int rank)
    : outbox(communicator, rank),
      long_messages(communicator, rank, outbox),
      lost_(failure_of(communicator, rank) != nullptr) {
  if (!lost_ && on_this_node(communicator, rank) &&
      host->peers->doorbell(host->communicators->peer(communicator, rank), &doorbell_) != WEFT_OK) {
    doorbell_ = nullptr;
  }
  if (doorbell_ != nullptr) {
    ways_ = std::make_unique<WayChooser>();
  }
}

bool Partner::has_room() {
  return !lost_ && awaited_bytes_ < most_awaited_bytes && !outbox.congested();
}

weft_status Partner::send(const Access& access, const weft_buffer& target,
                          weft_completion* completion) {
  // Gets gather only while an answer is on its way, whose arrival sends them.
  const bool urgent = access.result != nullptr ? awaited_.empty() : completion != nullptr;
  const Departure departure = urgent ? Departure::now : Departure::later;
  const std::uint64_t operation = ++operations_;
  const std::int64_t size = packed_size(access.result != nullptr ? target : *access.operand);
  if (static_cast<std::size_t>(size) <= outbox.largest_piece() &&
      (access.operand == nullptr || packed_size(*access.operand) == size) && has_room())
      [[likely]] {
    const bool flush_follows =
        flushes_each_ && operation == operations_flushed_ + 1 && access.result == nullptr;
    send_piece(access, target, 0, size, flush_follows ? Departure::now_to_be_confirmed : departure);
    if (flush_follows) {
      await(0);
    } else {
      note_sent(access, 0, size, operation);
    }
  } else {
    try {
      send_pieces(access, target, departure, operation);
    } catch (const std::exception&) {
      discard_answers(operation);
      throw;
    }
  }
  if (access.result == nullptr || completion == nullptr) {
    return WEFT_OK;
  }
  awaited_.back().completion = completion;
  return WEFT_PENDING;
}

[[gnu::noinline]] void Partner::send_pieces(Access access, const weft_buffer& target,
                                            Departure last, std::uint64_t operation) {
  const std::int64_t operand_size = access.operand != nullptr ? packed_size(*access.operand) : 0;
  const std::int64_t size = access.result != nullptr ? packed_size(target) : operand_size;
  auto step = static_cast<std::int64_t>(outbox.largest_piece());
  if (size > step && access.element != nullptr) {
    step -= step % access.element->size;
  }
  for (std::int64_t offset = 0; offset < size;) {
    if (!has_room()) {
      outbox.send();
      wait_past_deaths(outbox.communicator(), "the target of a one-sided operation to catch up",
                       [&] { return lost_ || has_room(); });
      require_living();
    }
    Access piece = access;
    if (offset >= operand_size) {
      piece.operation = WEFT_OP_NO_OP;
    }
    const std::int64_t end = std::min(offset + step, offset < operand_size ? operand_size : size);
    send_piece(piece, target, offset, end - offset, end == size ? last : Departure::later);
    note_sent(access, offset, end - offset, operation);
    offset = end;
  }
}

void Partner::note_sent(const Access& access, std::int64_t offset, std::size_t size,
                        std::uint64_t operation) {
  if (access.result != nullptr) {
    await_into(*access.result, offset, size, operation);
  } else {
    unconfirmed_ = true;
  }
}

void Partner::send_piece(const Access& access, const weft_buffer& target, std::int64_t offset,
                         std::size_t size, Departure departure) {
  Record record{Kind::access, static_cast<std::uint8_t>(access.operation)};
  record.size = size;
  const bool laid_out =
      target.type->dense == 0 || (access.element != nullptr && access.element->dense == 0);
  if (laid_out) {
    send_type(target.type);
    record.flags |= Record::laid_out;
    record.address = reinterpret_cast<std::uintptr_t>(target.base);
  } else {
    record.element = access.element != nullptr ? access.element->id : 0;
    record.address = reinterpret_cast<std::uintptr_t>(start_of(target)) + offset;
  }
  record.flags |= (access.result != nullptr ? Record::fetching : 0) |
                  (access.compare != nullptr ? Record::comparing : 0);

  outbox.write(record, departure, [&](std::byte* body) {
    if (laid_out) {
      new (body) Place{target.count, offset};
      body += sizeof(Place);
    }
    if (access.operation == WEFT_OP_NO_OP) {
      return;
    }
    if (access.operand->type->dense != 0) {
      outbox.copy_in(body, start_of(*access.operand) + offset, size);
    } else {
      host->data->pack(access.operand, offset, {body, size});
    }
    if (access.compare != nullptr) {
      move_bytes(body + size, access.compare, size);
    }
  });
}

/// Programs make the same type afresh for each operation, so types are compared by their bytes.
[[gnu::noinline]] void Partner::send_type(const weft_datatype* type) {
  if (type == last_type_.get()) {
    return;
  }
  const weft_run bytes = host->data->export_type(type);
  if (!last_type_ || !same_bytes(bytes, host->data->export_type(last_type_.get()))) {
    for (std::size_t sent = 0; sent < bytes.size;) {
      Record record{Kind::datatype};
      record.flags = sent != 0 ? Record::continued : 0;
      record.size = std::min(bytes.size - sent, outbox.largest_piece());
      record.address = bytes.size - sent - record.size;
      outbox.add(record, Departure::later, displaced(bytes.base, sent));
      sent += record.size;
    }
  }
  last_type_ = hold(type);
}

/// The question has gone, so its answer cannot do without a place.
Partner::Awaited& Partner::await(std::size_t size) {
  unconfirmed_ = false;
  awaited_bytes_ += size + sizeof(Awaited);
  or_fatal([&] { awaited_.emplace_back().size = size; });
  return awaited_.back();
}

void Partner::await_into(const weft_buffer& result, std::int64_t offset, std::size_t size,
                         std::uint64_t operation) {
  Awaited& answer = await(size);
  answer.operation = operation;
  if (result.type->dense != 0) {
    answer.base = start_of(result) + offset;
  } else {
    answer.base = static_cast<std::byte*>(result.base);
    answer.type = hold(result.type);
    answer.place = {result.count, offset};
  }
}

[[gnu::noinline]] void Partner::discard_answers(std::uint64_t operation) {
  for (Awaited& answer : awaited_) {
    if (answer.operation == operation) {
      answer.base = nullptr;
      answer.type.reset();
    }
  }
}

void Partner::take_answer(const std::byte* data, std::size_t size) {
  Awaited& answer = awaited_.front();
  if (answer.type) {
    const weft_buffer buffer{answer.base, answer.place.count, answer.type.get()};
    host->data->unpack(&buffer, answer.place.offset, {const_cast<std::byte*>(data), size});
    answer.place.offset += size;
  } else if (answer.base != nullptr) {
    move_bytes(answer.base, data, size);
    answer.base += size;
  }
  answer.size -= size;
  awaited_bytes_ -= size;
  if (answer.size != 0) {
    return;
  }
  weft_completion* completion = answer.completion;
  awaited_.pop_front();
  awaited_bytes_ -= sizeof(Awaited);
  ++answered_;
  if (completion != nullptr) {
    note_request_over();
    completion->done(completion, WEFT_OK);
  }
}

void Partner::lose() {
  if (std::exchange(lost_, true)) {
    return;
  }
  const char* const reason = failure_of(outbox.communicator(), outbox.rank());
  if ((unconfirmed_ && operations_ != operations_left_to_target_) || !awaited_.empty() ||
      long_messages.unreceipted() != 0) {
    failure_.emplace(WEFT_ERR_PROC_ABORTED, reason);
  }
  unconfirmed_ = false;
  long_messages.expect_no_receipts();
  answered_ += awaited_.size();
  awaited_bytes_ = 0;
  for (const Awaited& answer : std::exchange(awaited_, {})) {
    if (answer.completion != nullptr) {
      answer.completion->done(answer.completion, host->report->fail(WEFT_ERR_PROC_ABORTED, reason));
    }
  }
}

/// While the window is being made, the rank may have given up, which interrupts the communicator.
[[gnu::noinline]] void Partner::ask(const Record& record, const char* what) {
  require_living();
  outbox.add(record, Departure::now);
  await(0);
  const std::uint64_t mark = answered_ + awaited_.size();
  const auto is_answered = [&] { return answered_ >= mark; };
  if (host->peers->job()->fault_tolerant == 0) {
    wait_within(outbox.communicator(), what, is_answered);
  } else {
    wait_for_rank(outbox.communicator(), outbox.rank(), what, is_answered);
    require_living();
  }
}

struct Partner::Transfer : weft_completion {
  Partner& partner;
  weft_completion* caller;

  static void finished(weft_completion* self, weft_status status) {
    const std::unique_ptr<Transfer> transfer(static_cast<Transfer*>(self));
    --transfer->partner.transfers_;
    if (transfer->caller != nullptr) {
      transfer->partner.note_request_over();
      transfer->caller->done(transfer->caller, status);
    } else if (status != WEFT_OK) {
      transfer->partner.failure_.emplace(status, host->report->reason());
    }
  }
};

[[gnu::noinline]] weft_status Partner::transfer(Access access, Carrier carrier, weft_access* memory,
                                                const weft_buffer& target,
                                                weft_completion* completion) {
  const auto under_way = [&] { return std::max(transfers_, long_messages.unreceipted()); };
  if (under_way() >= most_transfers) [[unlikely]] {
    wait_past_deaths(outbox.communicator(), "earlier puts and gets to finish",
                     [&] { return under_way() < most_transfers; });
  }
  require_living();
  std::unique_ptr<Transfer> transfer(new Transfer{{Transfer::finished}, *this, completion});
  transferred_since_flush_ = true;
  const auto address = reinterpret_cast<std::uintptr_t>(start_of(target));
  const bool putting = access.operand != nullptr;
  const weft_run local{start_of(putting ? *access.operand : *access.result),
                       static_cast<std::size_t>(packed_size(putting ? *access.operand : target))};
  const weft_status status = carrier == Carrier::btl
                                 ? (putting ? host->remote->put : host->remote->get)(
                                       memory, address, local, transfer.get())
                                 : long_messages.start(putting ? Kind::long_put : Kind::long_get,
                                                       address, local, transfer.get());
  if (status == WEFT_PENDING) {
    std::ignore = transfer.release();
    ++transfers_;
    return completion != nullptr ? WEFT_PENDING : WEFT_OK;
  }
  return status == WEFT_RETRY ? WEFT_DECLINED : check(status);
}

/// Whether the rank is on this node and, as far as can be told, polling.
bool Partner::is_attentive() {
  if (doorbell_ == nullptr) {
    return false;
  }
  const bool asleep = __atomic_load_n(&doorbell_->attention, __ATOMIC_RELAXED) != 0;
  if (!asleep && !ways_->target_is_shunned()) [[likely]] {
    ways_->note_attention();
    return true;
  }
  ways_->spoil_turn();
  return false;
}

[[gnu::noinline]] void Partner::after_btl_transfer() {
  if (doorbell_ == nullptr || host->progress->crowded() != 0) {
    return;
  }
  if (__atomic_load_n(&doorbell_->attention, __ATOMIC_RELAXED) != 0 &&
      ways_->should_wake_target()) {
    ways_->note_waking();
    ask({Kind::roll_call}, "the target of a one-sided operation to wake");
  } else {
    // A rank that never has to wait would seem to compute, to those who send it messages.
    host->progress->poll();
  }
}

/// A message is all but free when a flush has a round trip to wait for anyway. On one node, while
/// the target is polling, it also beats a system call if it shares its round trip with others.
bool Partner::prefers_short_message(Direction direction, std::uint64_t size) {
  if (unconfirmed_ || !awaited_.empty() || transfers_ != 0) {
    return true;
  }
  return is_attentive() &&
         (transferred_since_flush_ || ways_->start_turn(direction, size) == Way::messages);
}

[[gnu::noinline]] bool Partner::prefers_long_message(Direction direction, std::uint64_t size) {
  return is_attentive() && ways_->join_turn(direction, size) == Way::messages;
}

void Partner::start_flush(Reach reach) {
  transferred_since_flush_ = false;
  if (reach == Reach::target && unconfirmed_) {
    outbox.send(Tag::confirm);
    await(0);
  } else {
    outbox.send();
  }
  flushed_ = answered_ + awaited_.size();
  if (reach == Reach::in_order) {
    operations_left_to_target_ = operations_;
  }
  if (operations_ != operations_flushed_) {
    flushes_each_ = reach == Reach::target && operations_ == operations_flushed_ + 1;
    operations_flushed_ = operations_;
  }
}

void Partner::start_flush_with(const Record& record) {
  if (!lost_) {
    outbox.add(record, Departure::now_to_be_confirmed);
    await(0);
  }
  start_flush(Reach::target);
  flushes_each_ = false;
}

void Partner::finish_flush(Reach reach) {
  const std::uint64_t mark = flushed_;
  std::int64_t turns = 0;
  std::int64_t due = 0;
  wait_past_deaths(outbox.communicator(), "one-sided operations to finish at their target", [&] {
    if (++turns == turns_of_a_slow_answer) {
      due = contest_clock();
    }
    return answered_ >= mark && transfers_are_over(reach);
  });
  if (ways_) {
    ways_->end_turn(due != 0 ? contest_clock() - due : 0);
  }
}

void Partner::finish_transfers() {
  wait_past_deaths(outbox.communicator(), "puts and gets to finish",
                   [&] { return transfers_are_over(Reach::target); });
}

void Partner::finish_serving() {
  wait_for("the puts and gets of another rank to end", [&] { return !long_messages.is_serving(); });
}

void Partner::report_failure() {
  if (failure_) [[unlikely]] {
    throw *std::exchange(failure_, std::nullopt);
  }
}

}  // namespace weft::osc_rdma
