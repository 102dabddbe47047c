// From contexts and peers to the objects and processes that the program knows.
#include "p2p/waiting/records.hpp"

#include "observe/folding.hpp"
#include "observe/pending_connections.hpp"
#include "p2p/matching/matching.hpp"
#include "p2p/waiting/directory.hpp"
#include "p2p/waiting/statements.hpp"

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

WaitRecord record_transfer(const Request& request, const Transfer& transfer) {
  const Owner* communicator = programs_communicator(request, transfer.envelope.context);
  if (communicator == nullptr) {
    // The core's own exchanges are those of collective calls.
    return {{.object = request.owner ? request.owner->record() : ObjectRecord()},
            WaitRecord::Kind::collective};
  }
  WaitRecord record{record_envelope_on(communicator, transfer)};
  record.kind =
      transfer.destination != nullptr ? WaitRecord::Kind::send : WaitRecord::Kind::receive;
  // One that has not started stands for a probe.
  record.bytes = request.active() ? transfer.buffer.size() : -1;
  record.spent_credit = transfer.spent_credit.value_or(-1);
  return record;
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

[[gnu::cold]] WaitRecord record_request(const Request& request) {
  // Another thread may ask before the waiter has seen that its request is complete.
  const bool has_ended = request.state() == Request::State::complete;
  const std::optional<Transfer> transfer = request.transfer();
  WaitRecord record = transfer    ? record_transfer(request, *transfer)
                      : has_ended ? WaitRecord()
                                  : request.record().value_or(WaitRecord());
  record.persistent = request.persistent;
  record.unconnected =
      record.kind == WaitRecord::Kind::send && pending_connections->any_to(record.peer);
  return record;
}

WaitRecord record_condition(const Awaited& awaited) {
  WaitRecord record;
  if (awaited.object != nullptr) {
    record.object = inventory->user_of(*awaited.object).record();
  }
  if (awaited.peer != nullptr) {
    record.peer = awaited.peer->as_record();
  }
  record.tag = awaited.tag;
  return record;
}

[[gnu::cold]] std::vector<const Request*> active_parts(const Request& request) {
  if (!request.active()) {
    return {};
  }
  const std::vector<const Request*> parts = request.parts();
  return parts.empty() ? std::vector{&request} : parts;
}

[[gnu::cold]] Batches record_unmatched() {
  Folding unmatched;
  for (const Message* message : unexpected_messages->all()) {
    if (context_directory->find(message->envelope().context) != nullptr) {
      WaitRecord record{record_envelope(message->envelope()), WaitRecord::Kind::receive,
                        message->outcome().bytes};
      record.peer = message->sender().as_record();
      unmatched.add(record);
    }
  }
  return unmatched.batches();
}

}  // namespace weft
