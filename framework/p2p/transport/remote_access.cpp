// Memory is exposed on every btl that can do so, and its key holds a part for each. A peer uses the
// part of the btl that its messages take, or for atomics that of the btl which the key names first.
#include "p2p/transport/remote_access.hpp"

#include <algorithm>
#include <weft/wire.hpp>

#include "mca/answers.hpp"
#include "observe/under_way.hpp"
#include "p2p/transport/channel.hpp"
#include "runtime/memory/lasting_memory.hpp"

struct weft_exposure {
  struct Part {
    const weft_btl* btl;
    weft_region* region;
  };

  explicit weft_exposure(weft_run memory) : pledge(memory) {}
  weft_exposure(const weft_exposure&) = delete;
  weft_exposure& operator=(const weft_exposure&) = delete;
  ~weft_exposure() {
    for (const Part& each : parts) {
      each.btl->conceal(each.region);
    }
  }

  weft::Pledge pledge;
  std::vector<Part> parts;
  std::vector<std::byte> key;
};

struct weft_access {
  const weft_btl* btl;
  weft_endpoint* endpoint;
  weft_remote_region* region;
  weft::TransportCounts* counts;
  weft::Channel* channel;  ///< It lasts as long as the endpoint.
  /// Whether the channel was connecting when this was attached, until it is seen to have finished.
  bool awaits_connection;

  bool must_wait() { return awaits_connection && still_connecting(); }
  [[gnu::noinline]] bool still_connecting() {
    return awaits_connection = channel->connecting.under_way();
  }
};

namespace weft {
namespace {

weft_status expose_memory(weft_run memory, weft_exposure** result, weft_run* key) {
  auto exposure = std::make_unique<weft_exposure>(memory);
  WireWriter writer;
  const auto atomics = std::find_if(open_btls().begin(), open_btls().end(),
                                    [](const auto& each) { return each->btl.atomic != nullptr; });
  writer.text(atomics != open_btls().end() ? (*atomics)->name : "");
  for (const auto& transport : open_btls()) {
    const weft_btl& btl = transport->btl;
    weft_ticket ticket;
    weft_region* region = nullptr;
    if (btl.expose != nullptr &&
        call_entry<WEFT_DECLINED>(btl.expose, memory, &ticket, &region) == WEFT_OK) {
      exposure->parts.push_back({&btl, region});
      require_sound_ticket(ticket, address_of(btl.expose));
      writer.text(transport->name).block(std::as_bytes(std::span(ticket.bytes, ticket.size)));
    }
  }
  if (exposure->parts.empty()) {
    return WEFT_DECLINED;
  }
  exposure->key = writer.text("").take();
  *key = {exposure->key.data(), exposure->key.size()};
  *result = exposure.release();
  return WEFT_OK;
}

enum class Purpose { transfers, atomics };

weft_status attach_memory(Peer& peer, weft_run key, Purpose purpose, weft_access** result) {
  if (key.size == 0) {
    return WEFT_DECLINED;
  }
  WireReader reader(Bytes(static_cast<const std::byte*>(key.base), key.size));
  const std::string atomics_btl(reader.text());
  Channel& channel = Channel::of(peer);
  const Route& route =
      purpose == Purpose::atomics ? channel.atomics_route(atomics_btl) : channel.route();
  if (route.transport == nullptr) {
    return WEFT_DECLINED;
  }
  for (std::string name(reader.text()); !name.empty(); name = reader.text()) {
    const Bytes part = reader.block();
    if (name == route.transport->name) {
      weft_access access{&route.transport->btl,    route.endpoint, nullptr,
                         &route.transport->counts, &channel,       channel.connecting.under_way()};
      const weft_status status = relay_entry<WEFT_DECLINED>(
          access.btl->attach, route.endpoint,
          weft_run{const_cast<std::byte*>(part.data()), part.size()}, &access.region);
      if (status == WEFT_OK) {
        *result = new weft_access(access);
      }
      return channel.is_loss(status) ? WEFT_DECLINED : status;
    }
  }
  return WEFT_DECLINED;
}

/// Btls have many ways to say that the target has died, and the caller hears only one.
weft_status with_loss_named(Channel& channel, weft_status answer) {
  return answer > WEFT_OK && channel.is_loss(answer)
             ? host->report->fail(WEFT_ERR_PROC_ABORTED, channel.failure()->c_str())
             : answer;
}

/// Stands before the caller's completion, so that the deadlock watch knows of the access.
class PendingAccess : public weft_completion {
 public:
  PendingAccess(Peer& target, weft_completion* caller)
      : weft_completion{finish}, target_(&target), caller_(caller) {
    ++under_way.transfers;
  }
  PendingAccess(const PendingAccess&) = delete;
  PendingAccess& operator=(const PendingAccess&) = delete;
  ~PendingAccess() { --under_way.transfers; }

  static void* operator new(std::size_t size) { return recycler.take(size); }
  static void operator delete(void* memory, std::size_t size) { recycler.give_back(memory, size); }

 private:
  static void finish(weft_completion* self, weft_status status) {
    auto* access = static_cast<PendingAccess*>(self);
    weft_completion* caller = access->caller_;
    if (status != WEFT_OK) [[unlikely]] {
      status = or_fatal([&] { return with_loss_named(Channel::of(*access->target_), status); });
    }
    delete access;
    caller->done(caller, status);
  }

  Ref<Peer> target_;
  weft_completion* caller_;
};

/// An atomic has no other way to go, so it waits in the backlog for its connection.
class QueuedAtomic final : public Outgoing {
 public:
  QueuedAtomic(const weft_access& access, std::uint64_t address, const weft_atomic& atomic,
               weft_completion* completion)
      : access_(access),
        peer_(&access.channel->peer()),
        address_(address),
        atomic_(atomic),
        completion_(completion) {}

  bool push(Channel& /*channel*/) override {
    status_ = relay_entry<WEFT_PENDING, WEFT_RETRY, WEFT_DECLINED>(
        access_.btl->atomic, access_.endpoint, access_.region, address_, &atomic_, completion_);
    return status_ != WEFT_RETRY;
  }
  void pushed(Channel& /*channel*/) override { end(status_); }
  Request* dropped() override {
    const std::string* const loss = peer_->failure();
    end(host->report->fail(WEFT_ERR_PROC_ABORTED,
                           loss != nullptr ? loss->c_str() : "the target was disconnected"));
    return nullptr;
  }

 private:
  void end(weft_status status) {
    const std::unique_ptr<QueuedAtomic> last_use(this);
    if (status != WEFT_PENDING) {
      completion_->done(completion_, status);
    }
  }

  const weft_access& access_;
  const Peer* peer_;
  std::uint64_t address_;
  weft_atomic atomic_;
  weft_completion* completion_;
  weft_status status_ = WEFT_RETRY;
};

[[gnu::noinline]] weft_status queue_atomic(const weft_access& access, std::uint64_t address,
                                           const weft_atomic& atomic, weft_completion* completion) {
  if (const std::string* loss = access.channel->failure()) {
    return host->report->fail(WEFT_ERR_PROC_ABORTED, loss->c_str());
  }
  access.channel->submit(*new QueuedAtomic(access, address, atomic, completion));
  return WEFT_PENDING;
}

/// `start` calls the btl with the completion that it is given.
template <class Entry, class Start>
weft_status start_access(Channel& channel, std::uint64_t& count, Entry* const& entry,
                         weft_completion* completion, Start start) {
  return guarded([&] {
    auto* pending = new PendingAccess(channel.peer(), completion);
    const weft_status status = with_loss_named(channel, start(pending));
    if (status != WEFT_PENDING) {
      delete pending;
    }
    if (status == WEFT_OK || status == WEFT_PENDING) {
      ++count;
    } else if (vetted<WEFT_RETRY, WEFT_DECLINED>(status, entry) == WEFT_RETRY) {
      ++under_way.retries;
    }
    return status;
  });
}

}  // namespace

const weft_remote_services remote_services = {
    .size = sizeof(weft_remote_services),
    .expose =
        [](weft_run memory, weft_exposure** exposure, weft_run* key) {
          return guarded([&] { return expose_memory(memory, exposure, key); });
        },
    .conceal = [](weft_exposure* exposure) { delete exposure; },
    .attach =
        [](weft_peer* peer, weft_run key, weft_access** access) {
          return guarded([&] {
            return attach_memory(*static_cast<Peer*>(peer), key, Purpose::transfers, access);
          });
        },
    .detach =
        [](weft_access* access) {
          access->btl->detach(access->region);
          delete access;
        },
    .put =
        [](weft_access* access, std::uint64_t address, weft_run local, weft_completion* done) {
          return start_access(*access->channel, access->counts->puts, access->btl->put, done,
                              [&](weft_completion* pending) {
                                return access->must_wait()
                                           ? WEFT_DECLINED
                                           : access->btl->put(access->endpoint, access->region,
                                                              address, local, pending);
                              });
        },
    .get =
        [](weft_access* access, std::uint64_t address, weft_run local, weft_completion* done) {
          return start_access(*access->channel, access->counts->gets, access->btl->get, done,
                              [&](weft_completion* pending) {
                                return access->must_wait()
                                           ? WEFT_DECLINED
                                           : access->btl->get(access->endpoint, access->region,
                                                              address, local, pending);
                              });
        },
    .atomic = [](weft_access* access, std::uint64_t address, const weft_atomic* atomic,
                 weft_completion* done) -> weft_status {
      if (access->btl->atomic == nullptr) {
        return WEFT_DECLINED;
      }
      return start_access(*access->channel, access->counts->atomics, access->btl->atomic, done,
                          [&](weft_completion* pending) {
                            return access->must_wait()
                                       ? queue_atomic(*access, address, *atomic, pending)
                                       : access->btl->atomic(access->endpoint, access->region,
                                                             address, atomic, pending);
                          });
    },
    .attach_atomics =
        [](weft_peer* peer, weft_run key, weft_access** access) {
          return guarded([&] {
            return attach_memory(*static_cast<Peer*>(peer), key, Purpose::atomics, access);
          });
        },
};

}  // namespace weft
