// A send and a receive in one call. The send starts first, so that the peer can work on it while
// this process copies what it receives.
#include <optional>

#include "calls/point_to_point.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/diagnosis/holds.hpp"
#include "mpi/point_to_point/operations.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {
namespace {

bool has_lost_peer(const Request& request) {
  return request.failure() != nullptr && is_setback(request.failure()->error_class);
}

/// Once one half has lost its peer, the error must not wait for a match for the other.
[[gnu::cold]] void give_up(Request* half) {
  if (half != nullptr && half->active()) {
    or_fatal([&] { half->cancel(); });
  }
}

/// Completes when both of its halves have, with the outcome of the receive.
class Exchange final : public Request, public Hold {
 public:
  explicit Exchange(std::optional<PackedCopy> copy) : copy_(std::move(copy)) {}

  /// The send has started, so nothing may fail any more.
  void begin(std::unique_ptr<Request> send, std::unique_ptr<Request> receive) {
    activate();
    receive->activate();
    receive->start();
    or_fatal([&] {
      await(sending_, std::move(send));
      await(receiving_, std::move(receive));
    });
  }

  /// The send goes on regardless.
  void cancel() override {
    if (receiving_.request != nullptr) {
      receiving_.request->cancel();
    }
  }

  std::vector<const Request*> parts() const override {
    std::vector<const Request*> halves{sending_.request, receiving_.request};
    std::erase(halves, nullptr);
    return halves;
  }

  /// For `mpi_check`, before the receive starts.
  void claim(const Buffer& sent, int dest, const Request& receive) {
    Claim claim{.operation = fmt::format("{} on {}", current_call,
                                         static_cast<const Communicator&>(*owner).label())};
    if (dest != MPI_PROC_NULL) {
      claim.sent.push_back(sent);
    }
    if (const std::optional<Transfer> transfer = receive.transfer()) {
      claim.received.push_back(transfer->buffer);
    }
    check_claim(*this, claim);
  }
  Held look(const Vigil& vigil) override {
    Hold* send = Hold::of(sending_.request);
    return send != nullptr ? send->look(vigil) : Held::nothing;
  }
  void let_go() override {
    if (Hold* send = Hold::of(sending_.request)) {
      send->let_go();
    }
  }

 private:
  struct Half : weft_completion {
    Exchange* whole;
    Request* request;
  };

  void await(Half& half, std::unique_ptr<Request> request) {
    half.whole = this;
    half.request = request.get();
    half.done = [](weft_completion* self, weft_status) {
      static_cast<Half*>(self)->whole->end(*static_cast<Half*>(self));
    };
    if (request && request->active()) {
      request.release()->detach(&half);
      if (has_lost_peer(*this)) [[unlikely]] {
        give_up(half.request);
      }
    } else {
      end(half);
    }
  }

  void end(Half& half) {
    if (const Request* request = std::exchange(half.request, nullptr)) {
      if (&half == &receiving_) {
        outcome = request->outcome;
      }
      if (const Failure* cause = request->failure()) {
        set_failure(cause->error_class, cause->reason);
        if (has_lost_peer(*request)) {
          give_up((&half == &receiving_ ? sending_ : receiving_).request);
        }
      }
    }
    if (--unfinished_ == 0) {
      complete();
    }
  }

  std::optional<PackedCopy> copy_;
  Half sending_{};
  Half receiving_{};
  int unfinished_ = 2;
};

/// `copy`, if there is one, is what `sendbuf` points into.
MPI_Request start_exchange(std::optional<PackedCopy> copy, const Buffer& sendbuf, int dest,
                           int sendtag, std::unique_ptr<Request> receive, Communicator& comm) {
  make_room_for_request();
  auto exchange = std::make_unique<Exchange>(std::move(copy));
  exchange->owner = &comm;
  const std::optional<Transfer> incoming = under_checker() ? receive->transfer() : std::nullopt;
  std::unique_ptr<Request> send = start_send(sendbuf, dest, sendtag, comm, SendMode::standard);
  if (checking()) [[unlikely]] {
    or_fatal([&] { exchange->claim(sendbuf, dest, *receive); });
  }
  exchange->begin(std::move(send), std::move(receive));
  if (under_checker()) [[unlikely]] {
    or_fatal([&] {
      Watch& watch = new_watch(*exchange);
      watch.add(sendbuf, Watch::Role::sent, dest != MPI_PROC_NULL ? all_bytes : 0);
      if (incoming) {
        watch.add(incoming->buffer, Watch::Role::received);
      }
      watch.begin();
    });
  }
  return publish(std::move(exchange));
}

/// For a blocking exchange of which one half has failed. The receive's error comes first.
[[gnu::cold]] void finish_failed(Request& send, Request& receive, MPI_Status* status) {
  if (has_lost_peer(send) || has_lost_peer(receive)) {
    give_up(&send);
    give_up(&receive);
  }
  wait_until(
      "its message to be received", [&] { return !send.active(); }, &send);
  finish_receive(receive, status);
  send.throw_if_failed();
}

/// For reports on a blocking exchange, while it waits for its send.
class BothHalves final : public AwaitedRequests {
 public:
  BothHalves(const Request& send, const Request& receive) : receive_(receive) { next = &send; }

  std::vector<const Request*> all() const override { return {next, &receive_}; }

 private:
  const Request& receive_;
};

/// Whether a receive, if it were posted now, would be the oldest and would find no message.
bool nothing_waits() {
  return posted_receives->empty() && unexpected_messages->size() == 0;
}

}  // namespace

void calls::sendrecv(const Buffer& sendbuf, int dest, int sendtag, const Buffer& recvbuf,
                     int source, int recvtag, Communicator& comm, MPI_Status* status) {
  if (source == MPI_PROC_NULL) [[unlikely]] {
    report_outcome(outcome_from_nobody, status);
    return send_and_wait(sendbuf, dest, sendtag, comm, SendMode::standard);
  }
  const Envelope pattern = pattern_of(comm, source, recvtag);
  ProgramReceive receive(pattern, recvbuf, comm);
  if (stays_here(dest, comm) && nothing_waits() && matches(pattern, envelope_of(comm, sendtag)) &&
      comm.interruption(ContextUse::program) == nullptr) {
    pass_to_self(envelope_of(comm, sendtag), sendbuf, receive);
    return finish_receive(receive, status);
  }
  const std::unique_ptr<Request> send =
      start_send(sendbuf, dest, sendtag, comm, SendMode::standard);
  receive.awaited = !send;
  receive.activate();
  receive.start();
  if (send) {
    auto over = [&] { return !send->active() || has_lost_peer(receive); };
    if (!over() && !spin_briefly(over)) {
      const std::unique_ptr<Vigil> vigil = checking() ? std::make_unique<Vigil>(*send) : nullptr;
      BothHalves halves(*send, receive);
      weft::wait(condition_of("its message to be received", over), &halves);
    }
    if (send->active() || send->failure() != nullptr) [[unlikely]] {
      return finish_failed(*send, receive, status);
    }
  }
  finish_receive(receive, status);
}

void calls::sendrecv_replace(const Buffer& buf, int dest, int sendtag, int source, int recvtag,
                             Communicator& comm, MPI_Status* status) {
  if (dest == MPI_PROC_NULL) {
    return sendrecv(buf, dest, sendtag, buf, source, recvtag, comm, status);
  }
  const PackedCopy copy(buf);
  sendrecv(copy.buffer(), dest, sendtag, buf, source, recvtag, comm, status);
}

void calls::isendrecv(const Buffer& sendbuf, int dest, int sendtag, const Buffer& recvbuf,
                      int source, int recvtag, Communicator& comm, MPI_Request& request) {
  request = start_exchange(std::nullopt, sendbuf, dest, sendtag,
                           make_receive(recvbuf, source, recvtag, comm), comm);
}

void calls::isendrecv_replace(const Buffer& buf, int dest, int sendtag, int source, int recvtag,
                              Communicator& comm, MPI_Request& request) {
  if (dest == MPI_PROC_NULL) {
    return isendrecv(buf, dest, sendtag, buf, source, recvtag, comm, request);
  }
  PackedCopy copy(buf);
  const Buffer packed = copy.buffer();
  request = start_exchange(std::move(copy), packed, dest, sendtag,
                           make_receive(buf, source, recvtag, comm), comm);
}

}  // namespace weft
