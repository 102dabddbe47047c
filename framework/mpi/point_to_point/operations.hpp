// The steps that the point-to-point calls share: from a communicator, a rank and a tag to the
// message layer's peers, envelopes and requests.
#pragma once

#include "mpi/base/requests.hpp"
#include "mpi/base/status.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/datatype/datatype.hpp"
#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/profile/notes.hpp"
#include "mpi/watch/watch.hpp"
#include "p2p/protocol/own_messages.hpp"
#include "p2p/protocol/receive.hpp"
#include "p2p/protocol/send.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {

static_assert(any_source == MPI_ANY_SOURCE && any_tag == MPI_ANY_TAG);

inline Envelope envelope_of(const Communicator& comm, int tag) {
  return {comm.context(), comm.rank(), tag};
}

inline Envelope pattern_of(const Communicator& comm, int source, int tag) {
  return {comm.context(), source, tag};
}

/// A send to MPI_PROC_NULL or a receive from it, which is complete as soon as it starts.
class RequestToNobody final : public Request {
 public:
  void start() override {
    outcome = outcome_from_nobody;
    complete();
  }
};

/// A receive on a communicator, or for one.
class ProgramReceive : public ReceiveRequest {
 public:
  ProgramReceive(Envelope pattern, const Buffer& buffer, Communicator& comm)
      : ReceiveRequest(pattern, buffer) {
    owner = &comm;
  }

 private:
  const Peer* lost_sender() const override {
    return static_cast<const Communicator&>(*owner).health.lost_sender(pattern().source);
  }
  void check_signature(const Message& message) const override { check_message(message, buffer()); }
};

/// One that the program has a handle to, so that it can wait again after acknowledging a failure.
class HandledReceive : public ProgramReceive {
 public:
  using ProgramReceive::ProgramReceive;

 private:
  bool can_stall() const override { return true; }
};

/// These come, while `watching()`, before a send and before a request that has a handle starts.
[[gnu::cold]] void inspect_send(Peer& to, const Buffer& buffer);
[[gnu::cold]] void inspect_start(const Request& request);

/// As `continue_send`, for the program. With `mpi_check` the message follows its signature.
[[gnu::always_inline]] inline std::unique_ptr<Request> continue_program_send(Sent so_far, Peer& to,
                                                                             Envelope envelope,
                                                                             const Buffer& buffer,
                                                                             Communicator& comm,
                                                                             SendMode mode) {
  if (watching()) [[unlikely]] {
    inspect_send(to, buffer);
  }
  return continue_send(so_far, to, envelope, buffer, &comm, mode);
}

/// A send or receive that is started many times.
template <class Base>
class Persistent final : public Base {
 public:
  template <class... Arguments>
  explicit Persistent(const Buffer& buffer, Arguments&&... arguments)
      : Base(std::forward<Arguments>(arguments)...), pledge_(pledge_buffer(buffer, *this)) {}

 private:
  Pledge pledge_;
};

std::unique_ptr<Request> start_send_request(Sent so_far, const Buffer& buffer, int dest, int tag,
                                            Communicator& comm, SendMode mode);

/// While `watching()`, a message to this very process travels like any other.
inline bool stays_here(int dest, const Communicator& comm) {
  return dest == comm.rank() && !comm.is_inter() && !watching();
}

std::unique_ptr<Request> start_own_send(const Buffer& buffer, int tag, Communicator& comm,
                                        SendMode mode);

/// A request that has failed, or null.
[[gnu::cold]] std::unique_ptr<Request> refuse_if_revoked(const Communicator& comm);

/// Null if the send is complete already.
[[gnu::always_inline]] inline std::unique_ptr<Request> start_send(const Buffer& buffer, int dest,
                                                                  int tag, Communicator& comm,
                                                                  SendMode mode) {
  if (dest == MPI_PROC_NULL) [[unlikely]] {
    return nullptr;
  }
  if (troubled) [[unlikely]] {
    if (std::unique_ptr<Request> refused = refuse_if_revoked(comm)) {
      return refused;
    }
  }
  const Envelope envelope = envelope_of(comm, tag);
  if (stays_here(dest, comm)) [[unlikely]] {
    return start_own_send(buffer, tag, comm, mode);
  }
  const Sent so_far = mode == SendMode::standard ? send_at_once(comm.peer(dest), envelope, buffer)
                                                 : Sent::not_at_all;
  return so_far == Sent::wholly ? nullptr
                                : start_send_request(so_far, buffer, dest, tag, comm, mode);
}

/// Waits for the request of a blocking send, and throws its failure.
void finish_send(Request& request);

[[gnu::always_inline]] inline void send_and_wait(const Buffer& buffer, int dest, int tag,
                                                 Communicator& comm, SendMode mode) {
  if (const std::unique_ptr<Request> request = start_send(buffer, dest, tag, comm, mode)) {
    finish_send(*request);
  }
}

/// Not yet started.
inline std::unique_ptr<Request> make_receive(const Buffer& buffer, int source, int tag,
                                             Communicator& comm) {
  if (source == MPI_PROC_NULL) [[unlikely]] {
    return std::make_unique<RequestToNobody>();
  }
  return std::make_unique<ProgramReceive>(pattern_of(comm, source, tag), buffer, comm);
}

/// Waits for a started receive, and fills in the status even if it failed.
inline void finish_receive(Request& request, MPI_Status* status) {
  wait_until(
      "a message", [&] { return !request.active(); }, &request);
  report_outcome(request.outcome, status);
  if (profiling) [[unlikely]] {
    note_received(request);
  }
  request.throw_if_failed();
}

/// The packed bytes of a buffer, for a send that must leave the original free.
class PackedCopy {
 public:
  explicit PackedCopy(const Buffer& original)
      : size_(original.size()), bytes_(std::make_unique_for_overwrite<std::byte[]>(size_)) {
    show_to_checker(original, Touch::read);
    pack(original, 0, std::span(bytes_.get(), size_));
    layout_ = checking() ? static_cast<Layout*>(new SignedBytes(original)) : &Datatype::byte();
  }
  Buffer buffer() const { return {bytes_.get(), size_, *layout_}; }

 private:
  Count size_;
  std::unique_ptr<std::byte[]> bytes_;
  Ref<Layout> layout_;
};

}  // namespace weft
