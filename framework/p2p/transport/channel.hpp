// What the message layer keeps for one peer: the route, the frames that wait for room on it, and
// the credit that bounds how much a sender can pile up at a receiver.
#pragma once

#include <weft/plugin.hpp>

#include "mca/answers.hpp"
#include "observe/traffic.hpp"
#include "p2p/matching/matching.hpp"
#include "p2p/message/envelope.hpp"
#include "p2p/message/frames.hpp"
#include "p2p/message/request.hpp"
#include "p2p/message/settings.hpp"
#include "p2p/message/signature.hpp"
#include "p2p/transport/channels.hpp"
#include "p2p/transport/connecting.hpp"
#include "p2p/transport/output.hpp"
#include "p2p/transport/parting.hpp"
#include "p2p/transport/transports.hpp"
#include "runtime/checkers/checkers.hpp"

namespace weft {

/// A receiver hands credit back in lumps of at most this, since its sender may have less to spend.
inline constexpr Count largest_credit_return = Count{4} << 20;

class Channel final : public Peer::Connection, private weft_progress_hook {
 public:
  explicit Channel(Peer& peer);
  ~Channel() override;

  /// Receiving needs no route, so a new channel has none until `route` is called.
  static Channel& of(Peer& peer) {
    return peer.connection ? static_cast<Channel&>(*peer.connection) : create(peer);
  }
  /// In a job that outlives deaths, a dead peer has a route too: see dead_end.hpp.
  const Route& route() {
    if (route_.transport == nullptr) [[unlikely]] {
      connect();
    }
    return route_;
  }
  /// For remote atomics, the route by the peer's btl of that name, which is always the same one.
  /// It has no transport if that btl does not lead there.
  const Route& atomics_route(std::string_view btl);
  const weft_btl& btl() { return route().transport->btl; }
  /// Null while there is no route.
  const weft_endpoint* endpoint() const { return route_.endpoint; }
  Peer& peer() const { return peer_; }
  std::string_view carrier() const {
    return carrier_ != nullptr ? carrier_->name : std::string_view();
  }
  void count_received(std::size_t size) {
    ++traffic_.received_frames;
    traffic_.received_bytes += size;
    carrier_ = polled_transport;
  }
  bool congested() const { return first_ != nullptr; }

  /// From now on no frame goes out or comes in. The requests that depend on the channel are still
  /// to be failed: see losses.hpp.
  void fail(std::string reason);
  /// Why it has failed, or null.
  const std::string* failure() const { return peer_.failure(); }
  /// Whether a btl's answer is an error that comes of the peer's death, in a job that outlives it.
  /// The channel has then failed, and the error has no other meaning.
  [[gnu::cold]] bool is_loss(weft_status answer);
  /// Lets go of what waits for room, and returns the requests behind it.
  std::vector<Request*> drop_backlog();

  /// Whether the next frame to arrive has a signature, is to be dropped, or is for a memory
  /// checker.
  bool wary() const { return wary_; }
  bool drops_frames() const {
    return failure() != nullptr || channels->phase == MessagePhase::stopped;
  }
  /// What the peer says about the message that it sends next.
  void keep_signature(const Signature& signature);
  std::unique_ptr<Signature> take_signature();

  /// Sends a short message now if nothing stands in its way.
  bool try_eager(Envelope envelope, const Buffer& buffer) {
    const Count size = buffer.size();
    if (size > eager_limit_now_ || credit_ < cost_of(size) ||
        !(buffer.dense()
              ? hand_over(FrameKind::eager, envelope.header(), Bytes(buffer.start(), size))
              : pack_and_send(FrameKind::eager, envelope.header(), buffer, 0, size))) [[unlikely]] {
      return false;
    }
    credit_ -= cost_of(size);
    return true;
  }

  /// Whether a message may travel without waiting for its receive; if so it is charged for.
  bool take_credit(Count size);
  bool short_of_credit() const { return credit_ < cost_of(route_.eager_limit); }
  /// The whole credit, if only a lack of it would keep a message from travelling at once.
  std::optional<Count> spent_credit(Count size) const {
    const bool spent = size <= static_cast<Count>(route_.eager_limit) && credit_ < cost_of(size);
    return spent ? std::optional(message_settings.eager_credit) : std::nullopt;
  }
  void add_credit(Count amount);
  /// Notes that a message which was charged for has met its receive.
  void consumed(Count size) {
    owed_ += cost_of(size);
    return_credit_if_due();
  }
  /// The same unless credit would then be due, in which case it returns false.
  bool consumed_quietly(Count size) {
    if (owed_ + cost_of(size) >= credit_return_) {
      return false;
    }
    owed_ += cost_of(size);
    return true;
  }
  void return_credit_if_due() {
    if (owed_ >= credit_return_) [[unlikely]] {
      return_credit();
    }
  }

  /// For an Outgoing whose turn it is: one frame with part of a buffer. False if there is no room.
  bool send_part(FrameKind kind, weft_frame_header header, const Buffer& buffer, Count offset,
                 Count size) {
    return buffer.dense() ? send_now(kind, header, Bytes(buffer.start() + offset, size))
                          : pack_and_send(kind, header, buffer, offset, size);
  }
  /// Sends `preface` and the whole of a buffer as one frame now, or a copy of them later.
  void post_with_data(FrameKind kind, weft_frame_header header, Bytes preface, const Buffer& data);
  bool send_now(FrameKind kind, weft_frame_header header, Bytes payload) {
    return under_checker() ? send_copy(kind, header, payload) : hand_over(kind, header, payload);
  }

  /// The channel must not have failed.
  void submit(Outgoing& outgoing);
  /// Sends a frame now, or a copy of it later. `request`, if given, completes once it has gone.
  void post(FrameKind kind, weft_frame_header header, Bytes payload = {},
            Request* request = nullptr);
  /// Posts a message of at most WEFT_BTL_MIN_PAYLOAD bytes that must not wait for its receive,
  /// whatever the credit and the eager limit.
  void post_eager(Envelope envelope, Bytes data);
  /// Completes a request whose last frame the btl has just taken.
  void complete_once_sent(Request& request) {
    if (held_output->holds(endpoint())) [[unlikely]] {
      held_output->complete_on_release(endpoint(), peer_, request);
    } else {
      request.complete();
    }
  }

  /// Room for the payload of a frame, which the next call on any channel must `commit`. If the
  /// channel has failed, that drops it.
  std::span<std::byte> reserve(std::size_t size);
  void commit(FrameKind kind, weft_frame_header header);

  /// The eager message whose parts are arriving. It has a receive and an envelope, or a message.
  struct Assembly {
    Request* receive = nullptr;
    Envelope envelope{};
    Message::Pointer message{};
  };

  Assembly assembly;
  Parting parting{*this};
  Connecting connecting{*this};

 private:
  /// About what an unexpected message takes at its receiver.
  static constexpr Count cost_of(Count size) { return size + 192; }
  static Channel& create(Peer& peer);

  void connect();
  /// Comes after an error in connecting. Returns whether the peer has died, and the job goes on.
  bool excuses(const Error& error);
  /// Throws the error that `entry` has answered, unless it `is_loss`.
  [[gnu::cold]] void require_loss(weft_status answer, const void* entry);
  void commit_to_btl(FrameKind kind, weft_frame_header header, std::size_t size);
  /// While `watching()`, no send may skip its request.
  void allow_eager() {
    const auto one_frame = static_cast<Count>(std::min(route_.eager_limit, route_.fragment_size));
    eager_limit_now_ = watching() || failure() != nullptr ? -1 : one_frame;
  }
  void count_sent(std::size_t size) {
    ++traffic_.sent_frames;
    traffic_.sent_bytes += size;
  }
  bool hand_over(FrameKind kind, weft_frame_header header, Bytes payload) {
    const weft_status answer = send_(route_.endpoint, static_cast<std::uint32_t>(kind), header,
                                     payload.data(), payload.size());
    if (answer != WEFT_OK) [[unlikely]] {
      if (answer != WEFT_RETRY) {
        require_loss(answer, address_of(send_));
      }
      return false;
    }
    count_sent(payload.size());
    return true;
  }
  /// Under a memory checker a btl sees no uninitialised byte, and no address of the program's.
  [[gnu::cold]] bool send_copy(FrameKind kind, weft_frame_header header, Bytes payload);
  bool pack_and_send(FrameKind kind, weft_frame_header header, const Buffer& buffer, Count offset,
                     Count size);
  /// The btl must have that entry.
  bool send_packed(FrameKind kind, weft_frame_header header, weft_packer& payload,
                   std::size_t size);
  /// A frame that is too long for its route would wait for room for ever.
  void require_fit(std::size_t size) {
    if (size > route().max_payload) [[unlikely]] {
      fail_too_long(size);
    }
  }
  [[noreturn, gnu::cold]] void fail_too_long(std::size_t size) const;
  void return_credit();
  void enqueue(Outgoing& outgoing);
  int push_backlog();

  /// The longest eager frame, or -1 while there is no route, or a backlog, or a failure.
  Count eager_limit_now_ = -1;
  Count credit_;
  decltype(weft_btl::send) send_ = nullptr;
  const Transport* carrier_ = nullptr;  ///< Of the frames in `traffic_`.
  Route route_{};
  bool wary_;
  Count owed_ = 0;
  Count credit_return_;
  Outgoing* first_ = nullptr;
  Outgoing* last_ = nullptr;
  Peer& peer_;
  std::unique_ptr<Signature> next_signature_;
  /// Carries no frames.
  Route side_route_{};
};

}  // namespace weft
