// A built-in btl with one endpoint: a queue of frames that the next progress delivers.
#include "p2p/transport/loopback.hpp"

#include <algorithm>
#include <cstring>
#include <weft/plugin.hpp>

#include "p2p/message/frames.hpp"
#include "runtime/progress/progress.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// Programs that send to themselves before they receive count on buffering, so this is generous.
constexpr std::size_t loopback_payload = std::size_t{64} << 10;
constexpr std::size_t loopback_capacity = 4 * loopback_payload;
/// An announcement, a clearance and the fragments.
constexpr int longest_exchange = 3;

struct QueuedFrame {
  weft_frame_header header;
  std::uint32_t kind;
  std::uint32_t size;
};

class Loopback : public Transport {
 public:
  Loopback();

  weft_status send(QueuedFrame frame, const void* payload) {
    if (queue_.size() > loopback_capacity) {
      return WEFT_RETRY;
    }
    if (!std::exchange(hooked_, true)) {
      add_hook(*this);
    }
    const auto* bytes = static_cast<const std::byte*>(payload);
    queue_.insert(queue_.end(), bytes_of(frame).begin(), bytes_of(frame).end());
    queue_.insert(queue_.end(), bytes, bytes + frame.size);
    queue_.resize(padded(queue_.size()));
    return WEFT_OK;
  }

  int deliver_all() {
    polled_transport = this;
    // A program that talks to itself expects the answers in the same turn as the questions.
    for (int round = 0; round < longest_exchange && !queue_.empty(); ++round) {
      deliver_queued();
    }
    if (queue_.empty()) {
      hooked_ = false;
      remove_hook(*this);
    }
    return 1;
  }

  Deliver deliver = nullptr;

 private:
  static std::size_t padded(std::size_t size) { return (size + 7) & ~std::size_t{7}; }

  void deliver_queued() {
    delivering_.swap(queue_);
    for (Bytes rest = delivering_; !rest.empty();) {
      const auto frame = leading<QueuedFrame>(rest);
      deliver(&Peer::self(), frame.kind, frame.header, rest.data() + sizeof frame, frame.size);
      rest = rest.subspan(padded(sizeof frame + frame.size));
    }
    delivering_.clear();
  }

  std::vector<std::byte> queue_;
  std::vector<std::byte> delivering_;
  bool hooked_ = false;
};

Loopback& loopback() {
  static Immortal<Loopback> only;
  return *only;
}

/// The ticket is the array of runs itself.
weft_status copy_offered_runs(weft_endpoint* /*endpoint*/, weft_run ticket, const weft_run* runs,
                              std::size_t run_count, weft_completion* /*completion*/) {
  const weft_run* source = nullptr;
  std::memcpy(&source, ticket.base, sizeof source);
  std::size_t used = 0;
  for (const weft_run& run : std::span(runs, run_count)) {
    for (std::size_t done = 0; done < run.size;) {
      const std::size_t size = std::min(run.size - done, source->size - used);
      std::memmove(static_cast<std::byte*>(run.base) + done,
                   static_cast<const std::byte*>(source->base) + used, size);
      done += size;
      used += size;
      if (used == source->size) {
        ++source;
        used = 0;
      }
    }
  }
  return WEFT_OK;
}

Loopback::Loopback() : Transport{} {
  name = "self";
  descriptor = -1;
  poll = [](weft_progress_hook*) { return loopback().deliver_all(); };
  btl.disconnect = [](weft_endpoint*) {};
  btl.send = [](weft_endpoint*, std::uint32_t kind, weft_frame_header header, const void* payload,
                std::size_t size) {
    return guarded([&] {
      return loopback().send({header, kind, static_cast<std::uint32_t>(size)}, payload);
    });
  };
  btl.offer = [](weft_endpoint*, const weft_run* runs, std::size_t, weft_ticket* ticket,
                 weft_offer**) -> weft_status {
    ticket->size = sizeof runs;
    std::memcpy(ticket->bytes, &runs, sizeof runs);
    return WEFT_OK;
  };
  btl.fetch = copy_offered_runs;
  btl.withdraw = [](weft_endpoint*, weft_offer*) {};
}

}  // namespace

void open_loopback(Deliver deliver) {
  loopback().deliver = deliver;
}

Route loopback_route() {
  return {{reinterpret_cast<weft_endpoint*>(&loopback()), loopback_payload, loopback_payload,
           loopback_payload},
          &loopback()};
}

}  // namespace weft
