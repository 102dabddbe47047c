// From contexts and peers to the objects and processes that the program knows.
#include "p2p/waiting/records.hpp"

#include "p2p/matching/matching.hpp"
#include "p2p/waiting/directory.hpp"

namespace weft {
namespace {

static_assert(any_source == ProcessRecord::anybody && any_tag == EnvelopeRecord::any_tag);

EnvelopeRecord record_envelope_on(const Owner* communicator, const Transfer& transfer) {
  const Envelope envelope = transfer.envelope;
  EnvelopeRecord found{.peer = {envelope.source}, .tag = envelope.tag};
  if (communicator != nullptr) {
    found.object = communicator->record();
  }
  if (transfer.destination != nullptr) {
    found.peer = transfer.destination->as_record();
  } else if (communicator != nullptr && envelope.source != any_source) {
    found.peer = communicator->record_of_source(envelope.source);
  }
  return found;
}

/// Null for a message of the core's own. A request keeps a communicator that the program has freed.
const Owner* programs_communicator(const Request& request, Context context) {
  const bool is_owners = request.owner && request.owner->record().id == context;
  return is_owners ? request.owner.get() : context_directory->find(context);
}

}  // namespace

EnvelopeRecord record_envelope(Envelope envelope) {
  const Owner* communicator = context_directory->find(envelope.context);
  return {.object = communicator != nullptr ? communicator->record() : ObjectRecord(),
          .tag = envelope.tag};
}

EnvelopeRecord record_envelope(const Transfer& transfer) {
  return record_envelope_on(context_directory->find(transfer.envelope.context), transfer);
}

WaitRecord record_request(const Request& request) {
  const std::optional<Transfer> transfer = request.transfer();
  if (!transfer) {
    // Another thread may ask before the waiter has seen that its request is complete.
    const bool has_ended = request.state() == Request::State::complete;
    return has_ended ? WaitRecord() : request.record().value_or(WaitRecord());
  }
  if (const Owner* communicator = programs_communicator(request, transfer->envelope.context)) {
    WaitRecord record{record_envelope_on(communicator, *transfer)};
    record.kind =
        transfer->destination != nullptr ? WaitRecord::Kind::send : WaitRecord::Kind::receive;
    record.spent_credit = transfer->spent_credit.value_or(-1);
    return record;
  }
  // The core's own exchanges are those of collective calls.
  return {{.object = request.owner ? request.owner->record() : ObjectRecord()},
          WaitRecord::Kind::collective};
}

WaitRecord record_condition(const Awaited& awaited) {
  WaitRecord record;
  if (awaited.object != nullptr) {
    record.object = awaited.object->record();
  }
  if (awaited.peer != nullptr) {
    record.peer = awaited.peer->as_record();
  }
  record.tag = awaited.tag;
  return record;
}

void record_unmatched(Standstill& standstill) {
  for (const Message* message : unexpected_messages->all()) {
    if (context_directory->find(message->envelope().context) == nullptr) {
      continue;
    }
    if (standstill.unmatched.full()) {
      standstill.unmatched.skip();
      continue;
    }
    MessageRecord record{record_envelope(message->envelope()), message->outcome().bytes};
    record.peer = message->sender().as_record();
    standstill.unmatched.add(record);
  }
}

}  // namespace weft
