// Standard and synchronous sends. A ready send is a standard one.
#include "calls/point_to_point.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/diagnosis/holds.hpp"
#include "mpi/point_to_point/checked_send.hpp"
#include "mpi/point_to_point/operations.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {
namespace {

template <SendMode mode>
MPI_Request send_with_handle(const Buffer& buffer, int dest, int tag, Communicator& comm) {
  make_room_for_request();
  std::unique_ptr<Request> request = start_send(buffer, dest, tag, comm, mode);
  if (!request) {
    return publish_completed();
  }
  if (watching()) [[unlikely]] {
    inspect_start(*request);
  }
  return publish(std::move(request));
}

MPI_Request persistent_send(const Buffer& buffer, int dest, int tag, Communicator& comm,
                            SendMode mode) {
  std::unique_ptr<Request> request;
  if (dest == MPI_PROC_NULL) {
    request = std::make_unique<RequestToNobody>();
  } else if (stays_here(dest, comm)) {
    request = std::make_unique<OwnSend>(envelope_of(comm, tag), buffer, mode);
  } else if (checking()) {
    request = make_checked_send(buffer, dest, tag, comm, mode);
  } else {
    request = std::make_unique<Persistent<SendRequest>>(buffer, comm.peer(dest),
                                                        envelope_of(comm, tag), buffer, mode);
  }
  request->persistent = true;
  request->owner = &comm;
  return publish(std::move(request));
}

}  // namespace

[[gnu::noinline]] void inspect_send(Peer& to, const Buffer& buffer) {
  show_to_checker(buffer, Touch::read);
  if (checking()) {
    send_signature(to, signature_of(buffer));
  }
}

[[gnu::noinline]] void inspect_start(const Request& request) {
  or_fatal([&] {
    if (checking()) {
      check_start(request);
    }
    if (under_checker()) {
      begin_watch(request);
    }
  });
}

[[gnu::noinline]] std::unique_ptr<Request> start_send_request(Sent so_far, const Buffer& buffer,
                                                              int dest, int tag, Communicator& comm,
                                                              SendMode mode) {
  Peer& peer = comm.peer(dest);
  collect_credit(peer);
  if (watching()) [[unlikely]] {
    show_to_checker(buffer, Touch::read);
    if (checking()) {
      return start_checked_send(buffer, dest, tag, comm, mode);
    }
  }
  return continue_send(so_far, peer, envelope_of(comm, tag), buffer, &comm, mode);
}

[[gnu::noinline]] std::unique_ptr<Request> refuse_if_revoked(const Communicator& comm) {
  const Failure* failure = comm.interruption(ContextUse::program);
  return failure != nullptr ? failed_request(comm, *failure) : nullptr;
}

[[gnu::noinline]] void finish_send(Request& request) {
  if (checking()) [[unlikely]] {
    const Vigil vigil(request);
    return finish_request(request, "its message to be received");
  }
  finish_request(request, "its message to be received");
}

[[gnu::noinline]] std::unique_ptr<Request> start_own_send(const Buffer& buffer, int tag,
                                                          Communicator& comm, SendMode mode) {
  if (send_to_self_at_once(envelope_of(comm, tag), buffer, mode)) {
    return nullptr;
  }
  auto request = std::make_unique<OwnSend>(envelope_of(comm, tag), buffer, mode);
  request->owner = &comm;
  request->activate();
  request->start();
  return request;
}

void calls::send(const Buffer& buf, int dest, int tag, Communicator& comm) {
  send_and_wait(buf, dest, tag, comm, SendMode::standard);
}

void calls::ssend(const Buffer& buf, int dest, int tag, Communicator& comm) {
  send_and_wait(buf, dest, tag, comm, SendMode::synchronous);
}

void calls::isend(const Buffer& buf, int dest, int tag, Communicator& comm, MPI_Request& request) {
  request = send_with_handle<SendMode::standard>(buf, dest, tag, comm);
}

void calls::issend(const Buffer& buf, int dest, int tag, Communicator& comm, MPI_Request& request) {
  request = send_with_handle<SendMode::synchronous>(buf, dest, tag, comm);
}

void calls::send_init(const Buffer& buf, int dest, int tag, Communicator& comm,
                      MPI_Request& request) {
  request = persistent_send(buf, dest, tag, comm, SendMode::standard);
}

void calls::ssend_init(const Buffer& buf, int dest, int tag, Communicator& comm,
                       MPI_Request& request) {
  request = persistent_send(buf, dest, tag, comm, SendMode::synchronous);
}

}  // namespace weft
