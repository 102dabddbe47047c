// The connection with one other process, in both directions.
//
// An endpoint opens when the core connects or when the peer's hello arrives, so a process that only
// receives also learns of a failure. It lasts until one of the two processes leaves, whatever the
// core disconnects meanwhile: UCX pairs the two ends, and closing one breaks the other.
#pragma once

#include <weft/services/progress.h>

#include <map>
#include <unordered_map>

#include "library.hpp"
#include "outbox.hpp"

/// The core's view of an endpoint.
struct weft_endpoint {};

namespace weft::ucx {

class Endpoint : public weft_endpoint, private weft_progress_hook {
 public:
  Endpoint(weft_process_name name, weft_process_name self)
      : weft_progress_hook{.poll = end_bundling, .descriptor = -1},
        name_(name),
        header_size_(header_size_between(self, name)) {}
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;

  static Endpoint& from(weft_endpoint* opaque) { return *static_cast<Endpoint*>(opaque); }
  weft_process_name name() const { return name_; }

  // The life cycle, in endpoint.cpp.

  /// The core's use of the endpoint begins and ends. `connect` throws WEFT_DECLINED if UCX has no
  /// route. It answers WEFT_PENDING while our hello waits for UCX to reach the peer.
  weft_status connect(weft_peer* peer, weft_run address);
  void disconnect();
  /// UCX's endpoint, or null once the peer has left.
  ucp_ep_h handle() const { return phase_ == Phase::open ? handle_ : nullptr; }
  /// Does what may not be done inside UCX's callbacks. Returns whether the endpoint can be deleted.
  bool tend();
  /// Notes an error that UCX has reported; `tend` judges it.
  void note_failure(ucs_status_t status);

  // Sending, in sending.cpp. A frame for a peer that has left is an error.

  /// Whether a frame with that payload may be sent. If so, it must be the next thing sent.
  bool make_room(std::size_t size);
  /// One of the core's frames, which may share its message with others.
  void send_frame(std::uint32_t kind, weft_frame_header frame, const void* payload,
                  std::size_t size);
  void send_frame(std::uint32_t kind, weft_frame_header frame, std::unique_ptr<Parcel> parcel);
  /// A message, which overtakes frames that wait in a bundle.
  void send(std::uint32_t kind, weft_frame_header frame, const void* payload, std::size_t size);
  /// The header of the next message, which the caller must then send or take back.
  WireHeader next_header(std::uint32_t kind, weft_frame_header frame);
  void take_back_header() { --next_to_send_; }
  std::size_t header_size() const { return header_size_; }

  // Receiving, in receiving.cpp.

  /// Takes a message from UCX's callback. With `offered`, `data` is UCX's descriptor, and is kept.
  void arrive(const WireHeader& header, void* data, std::size_t size);
  /// Hands over an offer that has arrived. Its base is UCX's descriptor, or null if there is none.
  weft_run take_offer(std::uint32_t sequence);

  /// Puts that have started, to be completed by one flush at the next progress.
  std::vector<weft_completion*> unflushed_puts;
  /// Set while the endpoint is in the transport's list of those to tend.
  bool listed = false;

 private:
  enum class Phase { unopened, open, closing, closed };

  /// How UCX is shown a parcel.
  enum class Form {
    plain,
    packed,  ///< See Sockets.
    listed   ///< As a list of one piece, which TCP does not copy, and so reports only once written.
  };

  /// A message that came before its turn, or before the endpoint could be opened.
  struct Early {
    WireHeader header;
    weft_run data;
    std::vector<std::byte> copy;
  };

  static constexpr std::size_t queue_limit = 256 * std::size_t{1024};

  ucs_status_t open(const void* address);
  void judge_failure();
  void close();
  bool has_closed();

  bool send_in_place(std::uint32_t kind, weft_frame_header frame, const void* payload,
                     std::size_t size);
  void send(std::uint32_t kind, weft_frame_header frame, std::unique_ptr<Parcel> parcel);
  /// Follows a message that UCX has copied.
  void hold_until_written();
  void post(std::unique_ptr<Parcel> parcel, Form form);
  static void on_sent(void* request, ucs_status_t status, void* sent);

  // In bundling.cpp.
  bool joins_bundle(std::size_t size) const;
  /// Follows a frame that went alone. If it answers an arrival, the same progress may bring more.
  void expect_more_answers();
  void start_bundling();
  static int end_bundling(weft_progress_hook* self);
  void add_to_bundle(std::uint32_t kind, weft_frame_header frame, const void* payload,
                     std::size_t size);
  void send_bundle();

  void accept(const WireHeader& header, weft_run data);
  void deliver(std::uint32_t kind, weft_frame_header frame, weft_run payload) const;
  void accept_early();
  void drop_offers();

  weft_process_name name_;
  weft_peer* peer_ = nullptr;  ///< Set while the core is connected.
  ucp_ep_h handle_ = nullptr;
  Phase phase_ = Phase::unopened;
  void* closing_ = nullptr;  ///< UCX's request.
  ucs_status_t failure_ = UCS_OK;
  bool hello_is_queued_ = false;
  bool connect_is_pending_ = false;

  std::size_t header_size_;
  std::uint32_t next_to_send_ = 0;
  /// The core has one hold while UCX has a queue, and another while there is a bundle.
  std::size_t queued_bytes_ = 0;
  std::unique_ptr<Parcel> bundle_;
  bool bundling_ = false;  ///< Whether the hook is added.

  std::uint32_t next_to_accept_ = 0;
  std::map<std::uint32_t, Early> early_;
  std::unordered_map<std::uint32_t, weft_run> offers_;
};

}  // namespace weft::ucx
