// The message services: components' own messages, in a context apart from the program's.
#include "mpi/communicator/message_services.hpp"

#include <weft/plugin.hpp>

#include "mpi/communicator/communicator.hpp"
#include "mpi/communicator/foreword.hpp"
#include "mpi/communicator/survival.hpp"
#include "p2p/protocol/active_messages.hpp"
#include "p2p/protocol/receive.hpp"
#include "p2p/protocol/send.hpp"

namespace weft {
namespace {

Envelope service_envelope(const weft_communicator* communicator, int source, int tag) {
  return {Communicator::of(communicator).context_for(ContextUse::components), source, tag};
}

Envelope outgoing_envelope(const weft_communicator* communicator, int tag) {
  return service_envelope(communicator, Communicator::of(communicator).rank(), tag);
}

Channel& channel_to(const weft_communicator* communicator, int rank) {
  return Channel::of(Communicator::of(communicator).peer(rank));
}

/// A component takes an error from the call itself to mean that its peer would wait for ever. So
/// the failure of a request that has ended at once comes through its completion.
class LateFailure final : private weft_progress_hook {
 public:
  LateFailure(std::unique_ptr<Request> request, weft_completion* completion)
      : weft_progress_hook{.poll = report,
                           .arm = [](weft_progress_hook*) { return 0; },
                           .descriptor = -1},
        request_(std::move(request)),
        completion_(completion) {
    add_hook(*this);
  }

 private:
  static int report(weft_progress_hook* hook) {
    const std::unique_ptr<LateFailure> self(static_cast<LateFailure*>(hook));
    remove_hook(*hook);
    const Failure& failure = *self->request_->failure();
    self->completion_->done(self->completion_,
                            host->report->fail(failure.error_class, failure.reason.c_str()));
    return 1;
  }

  std::unique_ptr<Request> request_;
  weft_completion* completion_;
};

/// Leaves a started request to end by itself.
weft_status hand_over(std::unique_ptr<Request> request, weft_completion* completion) {
  if (request->active()) {
    request.release()->detach(completion);
    return WEFT_PENDING;
  }
  const Failure* failure = request->failure();
  if (failure != nullptr && is_setback(failure->error_class)) {
    new LateFailure(std::move(request), completion);
    return WEFT_PENDING;
  }
  request->throw_if_failed();
  return WEFT_OK;
}

/// Asking for a dead peer's record may fail, and so may connecting to it.
void send_foreword(Peer& peer) {
  try {
    foreword->precede_messages_with(peer);
  } catch (const Error&) {
    if (peer.failure() == nullptr) {
      throw;
    }
  }
}

weft_status send_for_component(weft_communicator* plain, int rank, int tag, const weft_buffer* data,
                               weft_completion* completion) {
  return guarded([&]() -> weft_status {
    const Communicator& communicator = Communicator::of(plain);
    Peer& peer = communicator.peer(rank);
    send_foreword(peer);
    const Envelope envelope = outgoing_envelope(plain, tag);
    const Buffer buffer(*data);
    const Sent so_far = communicator.interruption(ContextUse::components) == nullptr
                            ? send_at_once(peer, envelope, buffer)
                            : Sent::not_at_all;
    return so_far == Sent::wholly
               ? WEFT_OK
               : hand_over(continue_send(so_far, peer, envelope, buffer, &communicator),
                           completion);
  });
}

/// Tells a component how many bytes came, and then that they have.
class CountingReceive final : public ReceiveRequest {
 public:
  CountingReceive(const Communicator& communicator, Envelope pattern, const Buffer& buffer,
                  weft_completion* completion, Count* received)
      : ReceiveRequest(pattern, buffer),
        communicator_(communicator),
        completion_(completion),
        received_(received) {
    owner = &communicator;
  }

  void report_size() const {
    if (received_ != nullptr) {
      *received_ = outcome.bytes;
    }
  }
  weft_completion* relay() { return &relay_; }

 private:
  struct Relay : weft_completion {
    CountingReceive* request;
  };

  const Peer* lost_sender() const override {
    return communicator_.health.lost_sender(pattern().source);
  }

  static void pass_on(weft_completion* self, weft_status status) {
    const CountingReceive& request = *static_cast<Relay*>(self)->request;
    request.report_size();
    request.completion_->done(request.completion_, status);
  }

  Relay relay_{{pass_on}, this};
  const Communicator& communicator_;
  weft_completion* completion_;
  Count* received_;
};

weft_status receive_for_component(weft_communicator* communicator, int rank, int tag,
                                  const weft_buffer* data, weft_completion* completion,
                                  Count* received) {
  return guarded([&] {
    send_foreword(Communicator::of(communicator).peer(rank));
    auto request = std::make_unique<CountingReceive>(Communicator::of(communicator),
                                                     service_envelope(communicator, rank, tag),
                                                     Buffer(*data), completion, received);
    request->activate();
    request->start();
    request->report_size();
    weft_completion* relay = request->relay();
    return hand_over(std::move(request), relay);
  });
}

void listen_for_component(const Communicator& communicator, weft_listener* listener) {
  listener != nullptr ? note_listener(communicator) : note_end_of_listener(communicator);
  active_messages->listen(communicator.context_for(ContextUse::components), listener);
}

}  // namespace

const weft_message_services message_services{
    .size = sizeof(weft_message_services),
    .send = send_for_component,
    .receive = receive_for_component,
    .listen =
        [](weft_communicator* communicator, weft_listener* listener) {
          or_fatal([&] { listen_for_component(Communicator::of(communicator), listener); });
        },
    .payload_limit =
        [](weft_communicator* communicator, int rank, std::size_t* limit) {
          return guarded([&] {
            const Route& route = channel_to(communicator, rank).route();
            *limit = std::max<std::size_t>(route.fragment_size, WEFT_BTL_MIN_PAYLOAD);
          });
        },
    .reserve =
        [](weft_communicator* communicator, int rank, std::size_t size, void** payload) {
          return guarded([&] { *payload = channel_to(communicator, rank).reserve(size).data(); });
        },
    .commit =
        [](weft_communicator* communicator, int rank, int tag) {
          return guarded([&] {
            channel_to(communicator, rank)
                .commit(FrameKind::active, outgoing_envelope(communicator, tag).header());
          });
        },
    .congested =
        [](weft_communicator* communicator, int rank) {
          return or_fatal([&] {
            const Channel& channel = channel_to(communicator, rank);
            return channel.congested() && !channel.connecting.has_room() ? 1 : 0;
          });
        },
};

}  // namespace weft
