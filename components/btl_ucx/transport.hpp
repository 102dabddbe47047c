// Everything that the open component holds: the workers, the endpoints, and work put off until
// UCX's progress call has returned.
#pragma once

#include <optional>
#include <unordered_map>

#include "endpoint.hpp"
#include "moderation.hpp"
#include "network/watchdog.hpp"
#include "setup/sleeping.hpp"
#include "setup/sockets.hpp"
#include "setup/worker.hpp"

namespace weft::ucx {

class Transport : private weft_failure_watch {
 public:
  Transport();

  const Settings& settings() const { return workers_.settings(); }
  const Tuning& tuning(bool over_tcp) const { return over_tcp ? tcp_tuning_ : rdma_tuning_; }
  weft_process_name self() const { return self_; }
  Workers& workers() { return workers_; }
  /// The one whose context registers memory.
  const Worker& worker() const { return workers_.all().front(); }
  Experience& experience() { return experience_; }
  Watchdog& watchdog() { return watchdog_; }
  const Sleeping& sleeping() const { return sleeping_; }
  /// Null unless UCX has only TCP.
  Sockets* sockets() { return sockets_ ? &*sockets_ : nullptr; }
  Outbox& outbox() { return outbox_; }
  /// The endpoint with that process, which may not be open yet.
  Endpoint& endpoint(weft_process_name name);

  bool progress();
  /// Whether the caller is inside UCX's progress, which may bring many messages at once.
  bool is_receiving() const { return receiving_; }
  /// Counts the calls of `progress`.
  std::uint32_t turn() const { return turn_; }
  /// Returns whether the process may sleep.
  bool arm();
  void note_send() { moderation_.end_stream(); }

  /// Has `Endpoint::tend` called at the end of the next progress, before any sleep.
  void tend_soon(Endpoint& endpoint);
  /// The same for an endpoint that waits on UCX, and so only keeps sleeps short.
  void watch(Endpoint& endpoint);
  /// Has `completion` called at the end of the next progress.
  void complete(weft_completion* completion, ucs_status_t status);

  /// The parcel between `reserve` and `commit`.
  std::unique_ptr<Parcel> reserved;

 private:
  struct NameHash {
    std::size_t operator()(weft_process_name name) const { return name.job ^ name.rank; }
  };
  struct SameName {
    bool operator()(weft_process_name a, weft_process_name b) const {
      return a.job == b.job && a.rank == b.rank;
    }
  };
  struct Finished {
    weft_completion* completion;
    ucs_status_t status;
  };

  static ucs_status_t on_message(void* self, const void* header, std::size_t header_size,
                                 void* data, std::size_t size, const ucp_am_recv_param_t* details);
  static void close_endpoints_of_the_failed(weft_failure_watch* self);
  void look_for_silence();
  void tend_endpoints();
  void run_completions();

  weft_process_name self_;
  std::unordered_map<weft_process_name, Endpoint, NameHash, SameName> endpoints_;
  Endpoint* last_endpoint_ = nullptr;
  std::vector<Endpoint*> to_tend_;
  std::vector<Finished> finished_;
  std::size_t failures_seen_ = 0;
  std::uint32_t turn_ = 0;
  bool receiving_ = false;
  bool urgent_ = false;  ///< Something was put off that must not wait for a wake-up.
  Workers workers_;
  Tuning tcp_tuning_ = tcp_tuning(settings().long_segments);
  Tuning rdma_tuning_ = rdma_tuning();
  Outbox outbox_;
  Sleeping sleeping_{workers_};
  Experience experience_;
  Watchdog watchdog_{workers_.card(), settings().timeout, workers_.descriptor()};
  std::optional<Sockets> sockets_;
  Moderation<std::chrono::steady_clock> moderation_;  ///< Hears of arrivals only with `sockets_`.
};

/// Set by `open`. It lasts until the process is gone, since the core has parted from every peer.
inline constinit Transport* transport = nullptr;

/// What an entry answers for the result of starting a UCX operation. Throws if that failed.
weft_status started(void* request, const char* action);

}  // namespace weft::ucx
