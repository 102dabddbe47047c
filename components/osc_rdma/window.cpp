// Choosing the way for each operation, and handing out the records that arrive.
#include "window.hpp"

#include <functional>
#include <weft/agreement.hpp>

namespace weft::osc_rdma {

Window::Window(const weft_osc_setup& setup)
    : weft_listener{[](weft_listener* self, int source, int tag, const void* payload,
                       std::size_t size) {
        return guarded([&] {
          static_cast<Window*>(self)->receive_message(source, static_cast<Tag>(tag),
                                                      static_cast<const std::byte*>(payload), size);
        });
      }},
      weft_failure_watch{[](weft_failure_watch* self) {
        or_fatal([&] { static_cast<Window*>(self)->note_deaths(); });
      }},
      communicator_(setup.communicator),
      self_(host->communicators->rank(communicator_)),
      alone_(host->communicators->ranks(communicator_) == 1),
      dynamic_(setup.dynamic != 0),
      terms_(agree_on_terms(setup)),
      shares_long_copies_(terms_.direct && settings.long_messages),
      partners_(communicator_),
      areas_(setup, partners_, terms_),
      message_locks_(communicator_, partners_) {
  if (alone_) {
    return;
  }
  // The other ranks are about to rely on this one, so there is no way back, but for an
  // interruption, which they all come to see.
  std::optional<Error> interruption;
  or_fatal([&] {
    check(host->progress->hold_background());
    host->peers->add_failure_watch(this);
    host->messages->listen(communicator_, this);
    try {
      if (terms_.btl_atomics) {
        try_btl_atomics();
      }
    } catch (const Error& error) {
      if (!is_survivable(error.error_class()) && error.error_class() != WEFT_ERR_REVOKED) {
        throw;
      }
      interruption = error;
    }
  });
  if (interruption) {
    stop_serving();
    throw Error(*interruption);
  }
}

/// It also gives the window shared locks, if it can.
Terms Window::agree_on_terms(const weft_osc_setup& setup) {
  struct Wish {
    std::uint32_t direct;
    std::uint32_t btl_atomics;
    weft_shared locks;
  };
  Wish own{settings.direct,
           !dynamic_ && setup.update_granularity > 0 && setup.update_granularity <= 8};
  if (settings.direct && !alone_ && on_one_node(communicator_)) {
    own.locks = shared_locks_.emplace(communicator_).place();
  }
  const std::vector<Wish> wishes = gather_unless_alike(communicator_, own);
  Terms terms{true, true};
  for (const Wish& wish : wishes) {
    terms.direct = terms.direct && wish.direct != 0;
    terms.btl_atomics = terms.btl_atomics && wish.direct != 0 && wish.btl_atomics != 0;
  }
  if (!terms.direct ||
      (shared_locks_ && first_to_object(communicator_, shared_locks_->map(wishes[0].locks)) >= 0)) {
    shared_locks_.reset();
  }
  return terms;
}

void Window::try_btl_atomics() {
  if (!btl_atomics_.emplace(communicator_, areas_, std::bind_front(&Window::update_by_owner, this))
           .usable()) {
    btl_atomics_.reset();
  }
  if (self_ == 0) {
    host->report->explain(btl_atomics_
                              ? "osc rdma updates this window by a btl's atomics"
                              : "osc rdma updates this window by messages: no btl's atomics reach "
                                "every rank");
  }
}

Window::~Window() {
  if (!alone_) {
    stop_serving();
  }
}

void Window::stop_serving() {
  host->messages->listen(communicator_, nullptr);
  if (host->peers->job()->fault_tolerant != 0) {
    or_fatal([&] { partners_.finish_serving(); });
  }
  host->peers->remove_failure_watch(this);
  host->progress->release_background();
}

void Window::note_deaths() {
  while (const weft_peer* peer = host->peers->failed(deaths_noted_)) {
    ++deaths_noted_;
    if (const int rank = host->communicators->rank_of(communicator_, peer); rank >= 0) {
      partners_.lose(rank);
      if (!shared_locks_) {
        message_locks_.lose(rank);
      }
    }
  }
}

[[gnu::flatten]] weft_status Window::put(const weft_buffer* origin, const weft_osc_target* target,
                                         weft_completion* completion) {
  return move({.operation = WEFT_OP_REPLACE, .operand = origin}, *target, completion);
}

[[gnu::flatten]] weft_status Window::get(const weft_buffer* origin, const weft_osc_target* target,
                                         weft_completion* completion) {
  return move({.operation = WEFT_OP_NO_OP, .result = origin}, *target, completion);
}

/// A put or a get goes by mapped memory if it can, and as records if its data has gaps.
weft_status Window::move(const Access& access, const weft_osc_target& target,
                         weft_completion* completion) {
  const bool putting = access.operand != nullptr;
  const weft_buffer& origin = putting ? *access.operand : *access.result;
  const Area* area = terms_.direct || dynamic_ ? areas_.find(target) : nullptr;
  if (target.rank == self_ || (area != nullptr && area->viewed)) {
    const weft_buffer view = displaced(target.buffer, area != nullptr ? area->distance : 0);
    if (putting) {
      stores_.add();
      copies_.put(origin, view, target.rank);
    } else {
      copies_.get(view, origin);
    }
    return WEFT_OK;
  }
  if (area == nullptr || origin.type->dense == 0 || target.buffer.type->dense == 0) {
    return send(access, target, completion);
  }
  const weft_status status = move_run(access, area->access.get(), target, completion);
  if (completion != nullptr && status == WEFT_OK) {
    partners_[target.rank].note_request_over();
  }
  return status;
}

/// `memory` is null if the btl's put and get do not reach it.
weft_status Window::move_run(const Access& access, weft_access* memory,
                             const weft_osc_target& target, weft_completion* completion) {
  const Partners::Target partner(partners_, target.rank);
  const Direction direction = access.operand != nullptr ? Direction::put : Direction::get;
  const std::int64_t size =
      packed_size(access.operand != nullptr ? *access.operand : target.buffer);
  const bool by_messages =
      memory == nullptr ||
      (size <= settings.message_limit
           ? partner->prefers_short_message(direction, size)
           : shares_long_copies_ && partner->prefers_long_message(direction, size));
  if (!by_messages) {
    const weft_status status =
        partner->transfer(access, Carrier::btl, memory, target.buffer, completion);
    if (status == WEFT_OK) {
      partner->after_btl_transfer();
    }
    if (status != WEFT_DECLINED) {
      return status;
    }
  }
  if (static_cast<std::size_t>(size) > partner->outbox.largest_piece() && shares_long_copies_) {
    return partner->transfer(access, Carrier::long_message, nullptr, target.buffer, completion);
  }
  return send(access, target, completion);
}

/// Unless a btl does, the owner of the memory carries out every update, so they exclude each other.
[[gnu::flatten]] weft_status Window::update(const weft_osc_update* update,
                                            const weft_osc_target* target,
                                            weft_completion* completion) {
  if (dynamic_) {
    areas_.find(*target);
  }
  if (btl_atomics_ && btl_atomics_->update(*update, *target)) {
    return WEFT_OK;
  }
  return update_by_owner(*update, *target, completion);
}

weft_status Window::update_by_owner(const weft_osc_update& update, const weft_osc_target& target,
                                    weft_completion* completion) {
  if (target.rank == self_) {
    stores_.add();
    update_locally(update, target.buffer);
    return WEFT_OK;
  }
  return send({update.operation->id, update.operand, update.result, update.compare,
               target.buffer.type->element},
              target, completion);
}

weft_status Window::send(const Access& access, const weft_osc_target& target,
                         weft_completion* completion) {
  return Partners::Target(partners_, target.rank)->send(access, target.buffer, completion);
}

[[gnu::flatten]] void Window::flush(int rank) {
  stores_.finish();
  partners_.flush(rank, Reach::target);
  serve_while_spinning(rank);
}

void Window::flush_local(int rank) {
  partners_.flush(rank, Reach::origin);
  serve_while_spinning(rank);
}

/// A rank that flushes itself is often waiting for an update that only it can carry out.
void Window::serve_while_spinning(int rank) const {
  if (rank == self_ && !alone_) {
    host->progress->poll();
  }
}

weft_status Window::fence() {
  flush(WEFT_OSC_ALL_RANKS);
  return host->communicators->barrier(communicator_);
}

void Window::lock(int rank, weft_osc_lock kind) {
  if (shared_locks_) {
    shared_locks_->lock(rank, kind);
  } else {
    message_locks_.lock(rank, kind);
  }
}

void Window::unlock(int rank, weft_osc_lock kind) {
  if (shared_locks_) {
    Setbacks setbacks;
    setbacks.attempt([&] { flush(rank); });
    shared_locks_->unlock(rank, kind);
    setbacks.report();
  } else {
    stores_.finish();
    message_locks_.unlock(rank);
  }
}

void Window::lock_all() {
  shared_locks_ ? shared_locks_->lock_all() : message_locks_.lock_all();
}

void Window::unlock_all() {
  Setbacks setbacks;
  setbacks.attempt([&] { flush(WEFT_OSC_ALL_RANKS); });
  shared_locks_ ? shared_locks_->unlock_all() : message_locks_.unlock_all();
  setbacks.report();
}

/// A target serves records as they arrive, so those that have been sent need no confirmation.
void Window::complete() {
  stores_.finish();
  partners_.flush(WEFT_OSC_ALL_RANKS, Reach::in_order);
}

void Window::receive_message(int source, Tag tag, const std::byte* payload, std::size_t size) {
  Partner& partner = partners_[source];
  if (partner.is_lost()) [[unlikely]] {
    return;
  }
  for (std::size_t offset = 0; offset < size;) {
    const auto& record = *reinterpret_cast<const Record*>(payload + offset);
    offset += sizeof record;
    receive_record(source, partner, record, payload + offset);
    offset += padded(body_size(record));
  }
  if (tag == Tag::confirm) {
    partner.outbox.add({Kind::answer}, Departure::later);
  }
  partner.outbox.send();
}

/// It leaves at once, so the origin has it before whatever else it awaits, and before it frees the
/// window.
void Window::tell_of_absence(Partner& origin) const {
  if (origin.is_on_this_node() && std::this_thread::get_id() != creator_) {
    origin.outbox.add({Kind::absence}, Departure::now);
  }
}

void Window::receive_record(int source, Partner& partner, const Record& record,
                            const std::byte* body) {
  switch (record.kind) {
    case Kind::access:
      if (record.size > settings.message_limit) {
        tell_of_absence(partner);
      }
      return partner.server.access(record, body, partner.outbox);
    case Kind::datatype:
      return partner.server.take_type_part(record, body);
    case Kind::answer:
      return partner.take_answer(body, record.size);
    case Kind::long_put:
    case Kind::long_get:
      tell_of_absence(partner);
      return partner.long_messages.serve(record, body);
    case Kind::receipt:
      return partner.long_messages.take_receipt();
    case Kind::roll_call:
      tell_of_absence(partner);
      return partner.outbox.add({Kind::answer}, Departure::later);
    case Kind::absence:
      return partner.take_absence();
    case Kind::look_up:
      return areas_.serve_look_up(source, record.address);
    case Kind::area:
      return areas_.learn(source, record, body);
    case Kind::forget:
      return areas_.forget(source, record.address);
    case Kind::lock:
      return message_locks_.serve_lock(source, static_cast<weft_osc_lock>(record.operation));
    case Kind::granted:
      return message_locks_.take_grant(source);
    case Kind::unlock:
      return message_locks_.serve_unlock(source);
    case Kind::tree:
      return message_locks_.take_word(source, static_cast<LockWord>(record.operation));
    case Kind::retreat:
      return message_locks_.serve_retreat(source);
    case Kind::retreated:
      return message_locks_.take_retreat(source);
  }
}

}  // namespace weft::osc_rdma
