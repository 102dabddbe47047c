// Probes, and receives of the messages that a matched probe has set aside.
#include "calls/point_to_point.hpp"
#include "calls/request.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/point_to_point/operations.hpp"
#include "mpi/point_to_point/probed_message.hpp"
#include "p2p/waiting/polls.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {
namespace {

PollSubject subject_of(Envelope pattern) {
  return std::bit_cast<PollSubject>(pattern);
}

[[gnu::noinline, gnu::cold]] void note_probe(Envelope pattern, Communicator& comm) {
  note_poll(subject_of(pattern), [&] {
    return std::vector{
        record_request(ProgramReceive(pattern, {nullptr, 0, Datatype::byte()}, comm))};
  });
}

/// Looks for a message, and fills in the status if there is one. With `handle`, takes the message.
bool look(bool waits, int source, int tag, Communicator& comm, MPI_Message* handle,
          MPI_Status* status) {
  if (source == MPI_PROC_NULL) {
    report_outcome(outcome_from_nobody, status);
    if (handle != nullptr) {
      *handle = MPI_MESSAGE_NO_PROC;
    }
    return true;
  }
  const Ref<Communicator> communicator(&comm);
  const Envelope pattern = pattern_of(comm, source, tag);
  Message* message = nullptr;
  const auto found = [&] { return (message = unexpected_messages->oldest(pattern)) != nullptr; };
  const auto sought = [&] { return ProgramReceive(pattern, {nullptr, 0, Datatype::byte()}, comm); };
  if (waits) {
    const ProgramReceive receive = sought();
    wait_until(
        "a message",
        [&] {
          return found() || receive.loss() != nullptr || receive.own_interruption() != nullptr;
        },
        &receive);
  } else if (!found()) {
    poll();
    found();
  }
  comm.health.require_intact(ContextUse::program);
  if (message == nullptr) {
    if (const std::string* loss = failed_peers->any() ? sought().loss() : nullptr) {
      throw Error(MPI_ERR_PROC_ABORTED, *loss);
    }
    if (profiling) [[unlikely]] {
      note_peer(comm, source);
      note_in_vain();
    }
    if (poll_watch.wants_sample()) [[unlikely]] {
      note_probe(pattern, comm);
    }
    return false;
  }
  report_outcome(message->outcome(), status);
  if (poll_watch.remembers_polls()) {
    note_poll_ended(subject_of(pattern));
  }
  if (profiling) [[unlikely]] {
    note_peer(comm, message->outcome().source);
  }
  if (handle != nullptr) {
    // The message stays where it is if either of these fails.
    message_handles.make_room();
    release_probed_at_revocations();
    auto probed = std::make_unique<ProbedMessage>();
    probed->communicator = communicator;
    probed->message = unexpected_messages->take(*message);
    *handle = message_handles.add(probed.release());
  }
  return true;
}

std::unique_ptr<Request> receive_probed(const Buffer& buffer, MPI_Message& handle) {
  make_room_for_request();
  if (handle == MPI_MESSAGE_NO_PROC) {
    handle = MPI_MESSAGE_NULL;
    auto request = std::make_unique<RequestToNobody>();
    request->start();
    return request;
  }
  ProbedMessage& found = find_or_fail(message_handles, HandleKind::message, handle);
  if (!found.message) [[unlikely]] {
    std::unique_ptr<Request> refused = refuse_if_revoked(*found.communicator);
    message_handles.remove(std::exchange(handle, MPI_MESSAGE_NULL));
    delete &found;
    return refused;
  }
  auto request =
      std::make_unique<ProgramReceive>(found.message->envelope(), buffer, *found.communicator);
  const std::unique_ptr<ProbedMessage> probed(&found);
  message_handles.remove(std::exchange(handle, MPI_MESSAGE_NULL));
  if (profiling) [[unlikely]] {
    note_bytes(std::min(probed->message->outcome().bytes, buffer.size()));
  }
  if (watching()) [[unlikely]] {
    inspect_start(*request);
  }
  request->activate();
  request->accept(*probed->message);
  return request;
}

}  // namespace

void calls::probe(int source, int tag, Communicator& comm, MPI_Status* status) {
  look(true, source, tag, comm, nullptr, status);
}

void calls::iprobe(int source, int tag, Communicator& comm, int& flag, MPI_Status* status) {
  flag = look(false, source, tag, comm, nullptr, status) ? 1 : 0;
}

void calls::mprobe(int source, int tag, Communicator& comm, MPI_Message& message,
                   MPI_Status* status) {
  look(true, source, tag, comm, &message, status);
}

void calls::improbe(int source, int tag, Communicator& comm, int& flag, MPI_Message& message,
                    MPI_Status* status) {
  message = MPI_MESSAGE_NULL;
  flag = look(false, source, tag, comm, &message, status) ? 1 : 0;
}

void calls::mrecv(const Buffer& buf, MPI_Message& message, MPI_Status* status) {
  MPI_Request request = publish(receive_probed(buf, message));
  wait(request, status);
}

void calls::imrecv(const Buffer& buf, MPI_Message& message, MPI_Request& request) {
  request = publish(receive_probed(buf, message));
}

}  // namespace weft
