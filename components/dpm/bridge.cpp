// A parcel crosses the socket after its length. The last thing that a lifeline carries is a
// goodbye; if it ends without one, the other job has died.
#include "bridge.hpp"

#include <weft/services/communicators.h>
#include <weft/services/peers.h>

#include <cstring>
#include <weft/plugin.hpp>

namespace weft::dpm {
namespace {

constexpr std::uint64_t largest_parcel = 1 << 30;
/// As a length, it is one that no parcel has.
constexpr std::string_view goodbye = "goodbye!";
/// An idle process looks at its lifelines before it sleeps, and a busy one after this many turns.
constexpr std::uint32_t turns_between_looks = 1 << 16;

class Bridge : public weft_bridge, private weft_progress_hook {
 public:
  Bridge(int error_class, Afterwards afterwards, std::function<Descriptor()> reach_other_leader)
      : weft_bridge{.reach =
                        [](weft_bridge* self) {
                          return guarded([&] { of(self).socket_ = of(self).reach_(); });
                        },
                    .trade =
                        [](weft_bridge* self, weft_run ours, weft_run* theirs) {
                          return guarded([&] { *theirs = of(self).trade(ours); });
                        },
                    .linked =
                        [](weft_bridge* self, const weft_peer* first) {
                          or_fatal([&] { of(self).become_lifeline(host->peers->describe(first)); });
                        },
                    .close = [](weft_bridge* self) { delete &of(self); }},
        weft_progress_hook{},
        error_class_(error_class),
        afterwards_(afterwards),
        reach_(std::move(reach_other_leader)) {}
  Bridge(const Bridge&) = delete;

  ~Bridge() {
    stop_watching();
    if (socket_ && afterwards_ == Afterwards::keep_as_lifeline) {
      send_short(socket_.get(), goodbye);
    }
  }

 private:
  void become_lifeline(std::string far_end) {
    if (afterwards_ == Afterwards::leave_alone) {
      socket_ = {};
      return;
    }
    // The core of such a job hears of each death by itself.
    if (outlives_deaths()) {
      return;
    }
    far_end_ = std::move(far_end);
    incoming_.clear();
    poll = [](weft_progress_hook* self) {
      auto& bridge = *static_cast<Bridge*>(self);
      return ++bridge.turns_ % turns_between_looks == 0 ? bridge.look() : 0;
    };
    // The hook cannot be removed from here, so the next turn is made to look.
    arm = [](weft_progress_hook* self) {
      auto& bridge = *static_cast<Bridge*>(self);
      pollfd readable{bridge.descriptor, POLLIN, 0};
      bridge.turns_ = ::poll(&readable, 1, 0) > 0 ? turns_between_looks - 1 : 0;
      return bridge.turns_ == 0 ? 1 : 0;
    };
    descriptor = socket_.get();
    host->progress->add_watch(this);
    watching_ = true;
  }

  static Bridge& of(weft_bridge* plain) { return *static_cast<Bridge*>(plain); }

  /// Sends and receives at once, since both parcels may be larger than the socket holds.
  weft_run trade(weft_run ours) {
    const std::uint64_t length = ours.size;
    std::string outgoing(reinterpret_cast<const char*>(&length), sizeof length);
    outgoing.append(static_cast<const char*>(ours.base), ours.size);
    incoming_.clear();
    for (std::string_view unsent = outgoing;;) {
      const ssize_t sent = unsent.empty() ? 0
                                          : send(socket_.get(), unsent.data(), unsent.size(),
                                                 MSG_DONTWAIT | MSG_NOSIGNAL);
      const bool broken = sent < 0 && errno != EAGAIN && errno != EINTR;
      unsent.remove_prefix(std::max<ssize_t>(sent, 0));
      const Reading reading = read_parcel();
      if (broken || reading == Reading::ended) {
        fail(outlives_deaths() ? WEFT_ERR_PROC_ABORTED : error_class_,
             "the other side went away while the connection was being made");
      }
      const int events =
          (unsent.empty() ? 0 : POLLOUT) | (reading == Reading::complete ? 0 : POLLIN);
      if (events == 0) {
        return {incoming_.data() + sizeof length, incoming_.size() - sizeof length};
      }
      const pollfd awaited{socket_.get(), static_cast<short>(events), 0};
      await({&awaited, 1}, {}, "the other group's leader");
    }
  }

  Reading read_parcel() {
    std::uint64_t length = 0;
    if (const Reading reading = read_up_to(socket_.get(), incoming_, sizeof length);
        reading != Reading::complete) {
      return reading;
    }
    std::memcpy(&length, incoming_.data(), sizeof length);
    return length > largest_parcel ? Reading::ended
                                   : read_up_to(socket_.get(), incoming_, sizeof length + length);
  }

  int look() {
    const Reading reading = read_up_to(socket_.get(), incoming_, goodbye.size());
    if (reading == Reading::ended) {
      const std::string reason = fmt::format(
          "the group of {} has ended without MPI_Comm_disconnect or MPI_Finalize, while connected "
          "to this job",
          far_end_);
      host->report->fatal(WEFT_ERR_PROC_ABORTED, reason.c_str());
    }
    if (reading == Reading::complete) {
      stop_watching();
    }
    return 0;
  }

  void stop_watching() {
    if (std::exchange(watching_, false)) {
      host->progress->remove_hook(this);
    }
  }

  int error_class_;
  Afterwards afterwards_;
  std::function<Descriptor()> reach_;
  Descriptor socket_;
  std::string incoming_;
  std::string far_end_;
  bool watching_ = false;
  std::uint32_t turns_ = 0;
};

}  // namespace

weft_communicator* join_over_socket(weft_communicator* local, int root, int error_class,
                                    Afterwards afterwards,
                                    const std::function<Descriptor()>& reach) {
  const bool leading = host->communicators->rank(local) == root;
  weft_communicator* joined = nullptr;
  check(host->dynamic->join_groups(
      local, root, leading ? new Bridge(error_class, afterwards, reach) : nullptr, &joined));
  return joined;
}

}  // namespace weft::dpm
