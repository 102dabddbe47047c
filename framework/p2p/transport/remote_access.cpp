// Memory is exposed on every btl that can do so, and its key holds a part for each. A peer uses the
// part of the btl that its messages take, or for atomics that of the btl which the key names first.
#include "p2p/transport/remote_access.hpp"

#include <algorithm>
#include <map>
#include <weft/wire.hpp>

#include "observe/under_way.hpp"
#include "p2p/transport/channel.hpp"
#include "support/immortal.hpp"

struct weft_exposure {
  struct Part {
    const weft_btl* btl;
    weft_region* region;
  };

  weft_exposure() = default;
  weft_exposure(const weft_exposure&) = delete;
  weft_exposure& operator=(const weft_exposure&) = delete;
  ~weft_exposure() {
    for (const Part& each : parts) {
      each.btl->conceal(each.region);
    }
  }

  std::vector<Part> parts;
  std::vector<std::byte> key;
};

struct weft_access {
  const weft_btl* btl;
  weft_endpoint* endpoint;
  weft_remote_region* region;
  weft::RemoteAccesses* counts;
};

namespace weft {
namespace {

weft_status expose_memory(weft_run memory, weft_exposure** result, weft_run* key) {
  auto exposure = std::make_unique<weft_exposure>();
  WireWriter writer;
  const auto atomics = std::find_if(open_btls().begin(), open_btls().end(),
                                    [](const auto& each) { return each->btl.atomic != nullptr; });
  writer.text(atomics != open_btls().end() ? (*atomics)->name : "");
  for (const auto& transport : open_btls()) {
    const weft_btl& btl = transport->btl;
    weft_ticket ticket;
    weft_region* region = nullptr;
    if (btl.expose != nullptr && check(btl.expose(memory, &ticket, &region)) == WEFT_OK) {
      exposure->parts.push_back({&btl, region});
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
      weft_access access{&route.transport->btl, route.endpoint, nullptr,
                         &remote_accesses_over(name)};
      const weft_status status = access.btl->attach(
          route.endpoint, {const_cast<std::byte*>(part.data()), part.size()}, &access.region);
      if (status == WEFT_OK) {
        *result = new weft_access(access);
      }
      return status;
    }
  }
  return WEFT_DECLINED;
}

/// Stands before the caller's completion, so that the deadlock watch knows of the access.
class PendingAccess : public weft_completion {
 public:
  explicit PendingAccess(weft_completion* caller) : weft_completion{finish}, caller_(caller) {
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
    delete access;
    caller->done(caller, status);
  }

  weft_completion* caller_;
};

/// `start` calls the btl with the completion that it is given.
template <class Start>
weft_status start_access(std::uint64_t& count, weft_completion* completion, Start start) {
  return guarded([&] {
    auto* pending = new PendingAccess(completion);
    const weft_status status = start(pending);
    if (status != WEFT_PENDING) {
      delete pending;
    }
    if (status == WEFT_RETRY) {
      ++under_way.retries;
    }
    count += status == WEFT_OK || status == WEFT_PENDING ? 1 : 0;
    return status;
  });
}

}  // namespace

RemoteAccesses& remote_accesses_over(const std::string& btl) {
  static Immortal<std::map<std::string, RemoteAccesses>> by_btl;
  return (*by_btl)[btl];
}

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
          return start_access(access->counts->puts, done, [&](weft_completion* pending) {
            return access->btl->put(access->endpoint, access->region, address, local, pending);
          });
        },
    .get =
        [](weft_access* access, std::uint64_t address, weft_run local, weft_completion* done) {
          return start_access(access->counts->gets, done, [&](weft_completion* pending) {
            return access->btl->get(access->endpoint, access->region, address, local, pending);
          });
        },
    .atomic = [](weft_access* access, std::uint64_t address, const weft_atomic* atomic,
                 weft_completion* done) -> weft_status {
      if (access->btl->atomic == nullptr) {
        return WEFT_DECLINED;
      }
      return start_access(access->counts->atomics, done, [&](weft_completion* pending) {
        return access->btl->atomic(access->endpoint, access->region, address, atomic, pending);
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
