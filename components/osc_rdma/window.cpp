// Choosing the way for each operation, and handing out the records that arrive.
#include "window.hpp"

#include <weft/services/parameters.h>

#include <functional>

namespace weft::osc_rdma {

Window::Window(const weft_osc_setup& setup)
    : weft_listener{[](weft_listener* self, int source, int tag, const void* payload,
                       std::size_t size) {
        return guarded([&] {
          static_cast<Window*>(self)->receive_message(source, static_cast<Tag>(tag),
                                                      static_cast<const std::byte*>(payload), size);
        });
      }},
      communicator_(setup.communicator),
      self_(host->communicators->rank(communicator_)),
      dynamic_(setup.dynamic != 0),
      direct_(first_to_object(communicator_, host->parameters->integer("osc_rdma_direct") != 0) <
              0),
      message_limit_(host->parameters->integer("osc_rdma_message_limit")),
      partners_(communicator_),
      areas_(setup, partners_, direct_),
      servers_(host->communicators->ranks(communicator_)),
      message_locks_(communicator_, partners_) {
  if (servers_.size() == 1) {
    return;
  }
  if (direct_ && on_one_node(communicator_) && !shared_locks_.emplace(communicator_).usable()) {
    shared_locks_.reset();
  }
  // The other ranks are about to rely on this one, so there is no way back.
  or_fatal([&] {
    check(host->progress->hold_background());
    host->messages->listen(communicator_, this);
    choose_atomic_domain(setup);
  });
}

void Window::choose_atomic_domain(const weft_osc_setup& setup) {
  const bool wanted = setup.update_granularity > 0 && setup.update_granularity <= 8;
  if (!direct_ || dynamic_ || first_to_object(communicator_, wanted) >= 0) {
    return;
  }
  if (!btl_atomics_.emplace(setup, areas_, std::bind_front(&Window::update_by_owner, this))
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
  if (servers_.size() > 1) {
    host->messages->listen(communicator_, nullptr);
    host->progress->release_background();
  }
}

weft_status Window::put(const weft_buffer* origin, const weft_osc_target* target,
                        weft_completion* completion) {
  return move({.operation = WEFT_OP_REPLACE, .operand = origin}, *target, completion);
}

weft_status Window::get(const weft_buffer* origin, const weft_osc_target* target,
                        weft_completion* completion) {
  return move({.operation = WEFT_OP_NO_OP, .result = origin}, *target, completion);
}

/// A put or a get goes by mapped memory, else by the btl's own put or get, else by messages.
weft_status Window::move(const Access& access, const weft_osc_target& target,
                         weft_completion* completion) {
  const bool putting = access.operand != nullptr;
  const weft_buffer& origin = putting ? *access.operand : *access.result;
  const Area* area = direct_ || dynamic_ ? areas_.find(target) : nullptr;
  if (target.rank == self_ || (area != nullptr && area->viewed)) {
    const weft_buffer view = displaced(target.buffer, area != nullptr ? area->distance : 0);
    if (putting) {
      stores_.add();
      copy_locally(origin, view);
    } else {
      copy_locally(view, origin);
    }
    return WEFT_OK;
  }
  if (area != nullptr && area->access && origin.type->dense != 0 &&
      target.buffer.type->dense != 0) {
    Partner& partner = partners_[target.rank];
    const std::int64_t size = packed_size(putting ? origin : target.buffer);
    if (size > message_limit_ || !partner.prefers_messages(size)) {
      const weft_status status =
          partner.transfer(access, area->access.get(), target.buffer, completion);
      if (status != WEFT_DECLINED) {
        return status;
      }
    }
  }
  return send(access, target, completion);
}

/// Unless a btl does, the owner of the memory carries out every update, so they exclude each other.
weft_status Window::update(const weft_osc_update* update, const weft_osc_target* target,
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
  Partner& partner = partners_[target.rank];
  const weft_status status = partner.send(access, target.buffer, completion);
  partners_.send_soon(partner);
  return status;
}

void Window::flush(int rank) {
  partners_.flush(rank, true);
  stores_.finish();
  serve_while_spinning(rank);
}

void Window::flush_local(int rank) {
  partners_.flush(rank, false);
  serve_while_spinning(rank);
}

/// A rank that flushes itself is often waiting for an update that only it can carry out.
void Window::serve_while_spinning(int rank) const {
  if (rank == self_ && servers_.size() > 1) {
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
    flush(rank);
    shared_locks_->unlock(rank, kind);
  } else {
    stores_.finish();
    message_locks_.unlock(rank);
  }
}

void Window::receive_message(int source, Tag tag, const std::byte* payload, std::size_t size) {
  Partner& partner = partners_[source];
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

void Window::receive_record(int source, Partner& partner, const Record& record,
                            const std::byte* body) {
  switch (record.kind) {
    case Kind::access:
      return servers_[source].access(record, body, partner.outbox);
    case Kind::datatype:
      return servers_[source].take_type_part(record, body);
    case Kind::answer:
      return partner.take_answer(body, record.size);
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
      return message_locks_.serve_unlock();
  }
}

}  // namespace weft::osc_rdma
