// The connection with one other process, in both directions.
//
// An endpoint opens when the core connects or when the peer's hello arrives, so a process that only
// receives also learns of a failure. It lasts until one of the two processes leaves, whatever the
// core disconnects meanwhile: UCX pairs the two ends, and closing one breaks the other.
#pragma once

#include <weft/services/progress.h>

#include <list>
#include <map>

#include "burst.hpp"
#include "link.hpp"
#include "outbox.hpp"
#include "setup/library.hpp"
#include "setup/tuning.hpp"

/// The core's view of an endpoint.
struct weft_endpoint {};

namespace weft::ucx {

class Endpoint : public weft_endpoint, private weft_progress_hook {
 public:
  Endpoint(weft_process_name name, weft_process_name self, const Tuning& tuning)
      : weft_progress_hook{.poll = end_bundling, .descriptor = -1},
        name_(name),
        tuning_(&tuning),
        header_size_(header_size_between(self, name)) {}
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;

  static Endpoint& from(weft_endpoint* opaque) { return *static_cast<Endpoint*>(opaque); }
  weft_process_name name() const { return name_; }
  /// Settled once the endpoint is open.
  const Tuning& tuning() const { return *tuning_; }
  bool is_over_tcp() const { return over_tcp_; }

  // The life cycle, in endpoint.cpp.

  /// The core's use of the endpoint begins and ends. `connect` throws WEFT_DECLINED if UCX has no
  /// route. It answers WEFT_PENDING while a path is sought, and while our hello waits for UCX.
  weft_status connect(weft_peer* peer, weft_run address);
  void disconnect();
  /// UCX's endpoint, or null once the peer has left.
  ucp_ep_h handle() const { return phase_ == Phase::open ? handle_ : nullptr; }
  /// Does what may not be done inside UCX's callbacks. Returns whether the endpoint can be deleted.
  bool tend();
  /// Notes an error that UCX has reported; `tend` judges it.
  void note_failure(ucs_status_t status);
  /// Closes it at once, as the core has given the peer up. Not for UCX's callbacks.
  void abandon();

  // Sending, in sending.cpp. A frame for a peer that has left is an error.

  /// Whether a frame with that payload may be sent. If so, it must be the next thing sent.
  bool make_room(std::size_t size);
  /// One of the core's frames, which may share its message with others.
  void send_frame(std::uint32_t kind, weft_frame_header frame, const Payload& payload);
  void send_frame(std::uint32_t kind, weft_frame_header frame, std::unique_ptr<Parcel> parcel);

  // Receiving, in receiving.cpp.

  /// Takes a message from UCX's callback.
  void arrive(const WireHeader& header, void* data, std::size_t size);

  /// Puts that have started, to be completed by one flush at the next progress.
  std::vector<weft_completion*> unflushed_puts;
  /// Set while the endpoint is in the transport's list of those to tend.
  bool listed = false;

 private:
  enum class Phase { unopened, open, closing, closed };

  /// A message that came before its turn, or before the endpoint could be opened.
  struct Early {
    WireHeader header;
    std::vector<std::byte> payload;
  };

  static constexpr std::size_t queue_limit = 256 * std::size_t{1024};

  static constexpr ucp_request_param_t now_or_never{
      .op_attr_mask = std::uint32_t{UCP_OP_ATTR_FIELD_FLAGS} | UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL |
                      UCP_OP_ATTR_FIELD_MEMORY_TYPE,
      .flags = UCP_AM_SEND_FLAG_EAGER,
      .memory_type = UCS_MEMORY_TYPE_HOST};

  static void on_error(void* self, ucp_ep_h handle, ucs_status_t status);
  void open(ucp_ep_h handle);
  /// Carries on the search for a path, and once there is one, says hello.
  void dial();
  bool is_connecting() const { return link_.is_searching() || hello_is_queued_; }
  void hear_hello(weft_run greeting);
  void judge_failure();
  void close();
  bool has_closed();

  /// These two send a message, which overtakes frames that wait in a bundle.
  void send(std::uint32_t kind, weft_frame_header frame, const Payload& payload);
  void send(std::uint32_t kind, weft_frame_header frame, std::unique_ptr<Parcel> parcel);
  WireHeader next_header(std::uint32_t kind, weft_frame_header frame);
  /// Whether UCX had better copy it into a buffer of its own than be shown where it lies.
  bool is_better_packed(const Payload& payload) const;
  bool send_in_place(std::uint32_t kind, weft_frame_header frame, const Payload& payload);
  void send_parcel(std::uint32_t kind, weft_frame_header frame, std::unique_ptr<Parcel> parcel);
  void post(std::unique_ptr<Parcel> parcel);
  void note_queued(Parcel& parcel);
  static void on_sent(void* request, ucs_status_t status, void* sent);
  void note_sent(std::unique_ptr<Parcel> parcel);
  /// Follows a message that UCX has reported sent.
  void hold_until_written();
  void send_filler();
  /// The same for the message that has emptied UCX's queue, at the end of that round of progress.
  void check_last_of_queue();

  // In own_queue.cpp.
  void send_or_queue(std::unique_ptr<Parcel> parcel);
  /// Returns whether the parcel is done with, as it has gone or never will.
  bool try_to_send(const Parcel& parcel);
  void push_own_queue();

  // In bundling.cpp.
  bool joins_bundle(std::size_t size) const;
  /// Follows a frame that went alone. If it answers an arrival, the same progress may bring more.
  void expect_more_frames();
  void start_burst();
  void start_bundling();
  static int end_bundling(weft_progress_hook* self);
  void add_to_bundle(std::uint32_t kind, weft_frame_header frame, const Payload& payload);
  void send_bundle();

  void accept(const WireHeader& header, weft_run data);
  void deliver(std::uint32_t kind, weft_frame_header frame, weft_run payload) const;
  void accept_early();

  weft_process_name name_;
  weft_peer* peer_ = nullptr;  ///< Set while the core is connected.
  Link link_{name_, {on_error, this}};
  ucp_ep_h handle_ = nullptr;
  Phase phase_ = Phase::unopened;
  void* closing_ = nullptr;  ///< UCX's request.
  ucs_status_t failure_ = UCS_OK;
  bool hello_is_queued_ = false;
  bool connect_is_pending_ = false;

  const Tuning* tuning_;
  bool over_tcp_ = false;
  std::size_t header_size_;
  std::uint32_t next_to_send_ = 0;
  /// The core has one hold for each of these three that is set.
  std::size_t queued_bytes_ = 0;
  bool may_be_unwritten_ = false;
  std::unique_ptr<Parcel> bundle_;
  std::list<std::unique_ptr<Parcel>> own_queue_;
  bool bundling_ = false;  ///< Whether the hook is added.
  bool in_burst_ = false;  ///< Whether the background thread is held until it runs.
  Burst burst_;

  std::uint32_t next_to_accept_ = 0;
  std::map<std::uint32_t, Early> early_;
};

}  // namespace weft::ucx
