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

/// Leaves a started request to end by itself.
weft_status hand_over(std::unique_ptr<Request> request, weft_communicator* communicator,
                      weft_completion* completion) {
  if (!request->active()) {
    request->throw_if_failed();
    return WEFT_OK;
  }
  request->owner = &Communicator::of(communicator);
  request.release()->detach(completion);
  return WEFT_PENDING;
}

weft_status send_for_component(weft_communicator* communicator, int rank, int tag,
                               const weft_buffer* data, weft_completion* completion) {
  return guarded([&]() -> weft_status {
    Peer& peer = Communicator::of(communicator).peer(rank);
    foreword->precede_messages_with(peer);
    const Envelope envelope = outgoing_envelope(communicator, tag);
    const Buffer buffer(*data);
    const Sent so_far = send_at_once(peer, envelope, buffer);
    return so_far == Sent::wholly
               ? WEFT_OK
               : hand_over(continue_send(so_far, peer, envelope, buffer), communicator, completion);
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
        received_(received) {}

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

  bool may_come_from(const Peer& peer) const override {
    return communicator_.names(pattern().source, peer);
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
    foreword->precede_messages_with(Communicator::of(communicator).peer(rank));
    auto request = std::make_unique<CountingReceive>(Communicator::of(communicator),
                                                     service_envelope(communicator, rank, tag),
                                                     Buffer(*data), completion, received);
    request->activate();
    request->start();
    request->report_size();
    weft_completion* relay = request->relay();
    return hand_over(std::move(request), communicator, relay);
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
