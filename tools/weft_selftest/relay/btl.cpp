// What a btl promises at each call, and in each of its own calls to the transport services.
#include <map>

#include "relay/relay.hpp"
#include "relay/tables.hpp"

namespace weft::selftest {
namespace {

struct Connections {
  std::map<const weft_peer*, weft_endpoint*> endpoints;
  /// The endpoints that are pending, each with the tally of its `connect`.
  std::map<const weft_endpoint*, Tally*> owed;
  std::uint64_t completed = 0;
  std::function<void(const Frame&)> receiver;

  /// Returns whether the endpoint was pending.
  bool settle(const weft_endpoint* endpoint) {
    const auto debt = owed.extract(endpoint);
    if (debt) {
      --debt.mapped()->owed;
    }
    return !debt.empty();
  }

  /// Never destroyed, as frames may arrive in an exit handler.
  static Connections& only() {
    static auto* const connections = new Connections;
    return *connections;
  }
};

bool is_aligned(const void* payload) {
  return reinterpret_cast<std::uintptr_t>(payload) % 8 == 0;
}

void require_progress(const char* deed) {
  const Entry* entry = Call::current();
  if (entry == nullptr || entry->page->framework.view() != "btl") {
    end_rank(fmt::format("a btl {} from a hook or a thread, and only its 'progress' may", deed));
  }
  if (entry->tally->name.view() != "progress") {
    blame_unless(false, fmt::format("{}, and only 'progress' may", deed));
  }
}

weft_status connect(decltype(weft_btl::connect) real, weft_peer* peer, weft_run address,
                    weft_connection* connection) {
  const weft_status status = real(peer, address, connection);
  Connections& connections = Connections::only();
  if (status == WEFT_OK || status == WEFT_PENDING) {
    connections.endpoints[peer] = connection->endpoint;
  }
  if (status == WEFT_PENDING) {
    Tally* tally = Call::current()->tally;
    blame_unless(connections.owed.emplace(connection->endpoint, tally).second,
                 "answered WEFT_PENDING with an endpoint that another connection has");
    ++tally->owed;
  }
  return status;
}

void watched_connected(weft_endpoint* endpoint) {
  require_progress("called 'connected'");
  Connections& connections = Connections::only();
  blame_unless(connections.settle(endpoint),
               "called 'connected' for an endpoint that is not pending");
  ++connections.completed;
  if (!connections.receiver) {
    const Call::Pause in_the_core;
    core().transport->connected(endpoint);
  }
}

int watched_deliver(weft_peer* from, std::uint32_t kind, weft_frame_header header,
                    const void* payload, std::size_t size) {
  require_progress("delivered a frame");
  blame_unless(from != nullptr, "delivered a frame from no peer");
  const Call::Pause in_the_core;
  if (const auto& receiver = Connections::only().receiver) {
    receiver({from, kind, header, {static_cast<const unsigned char*>(payload), size}});
    return 0;
  }
  return core().transport->deliver(from, kind, header, payload, size);
}

weft_status with_ticket(weft_status status, const weft_ticket* ticket) {
  blame_unless(status != WEFT_OK || ticket->size <= WEFT_BTL_MAX_TICKET,
               "made a ticket that is longer than WEFT_BTL_MAX_TICKET, or left its size unset");
  return status;
}

}  // namespace

void relay_table(Wiring& relay, weft_btl& table) {
  static_assert(WEFT_ENDS_WITH(weft_btl, send_packed), "relay the new entry, and give it a check");
  constexpr unsigned access = ok | pending | retry | declined_quietly;
  relay(table.address, "address");
  relay(table.connect, "connect", {.answers = ok | pending | declined, .vital = true}, connect);
  relay(table.disconnect, "disconnect", {.after = "connect"},
        [](auto real, weft_endpoint* endpoint) {
          Connections::only().settle(endpoint);
          real(endpoint);
        });
  relay(table.send, "send", {ok | retry, "connect"});
  relay(table.progress, "progress", {}, [](auto real) {
    const std::uint64_t before = Connections::only().completed;
    const int happened = real();
    blame_unless(happened != 0 || Connections::only().completed == before,
                 "called 'connected', and then said that nothing had happened");
    return happened;
  });
  relay(table.arm, "arm");
  relay(table.descriptor, "descriptor");
  relay(table.reserve, "reserve", {.after = "connect"},
        [](auto real, weft_endpoint* endpoint, std::size_t size) {
          void* room = real(endpoint, size);
          blame_unless(is_aligned(room), "returned room that is not aligned to 8 bytes");
          return room;
        });
  relay(table.commit, "commit", {ok, "reserve"});
  relay(table.offer, "offer", {ok | declined_quietly, "connect"},
        [](auto real, weft_endpoint* endpoint, const weft_run* runs, std::size_t count,
           weft_ticket* ticket, weft_offer** offer) {
          ticket->size = SIZE_MAX;
          return with_ticket(real(endpoint, runs, count, ticket, offer), ticket);
        });
  relay(table.fetch, "fetch", {ok | pending | declined_quietly, "offer"});
  relay(table.withdraw, "withdraw", {.after = "offer"});
  relay(table.expose, "expose", {ok | declined_quietly},
        [](auto real, weft_run memory, weft_ticket* key, weft_region** region) {
          key->size = SIZE_MAX;
          return with_ticket(real(memory, key, region), key);
        });
  relay(table.conceal, "conceal", {.after = "expose"});
  relay(table.attach, "attach", {ok | declined_quietly, "expose"});
  relay(table.detach, "detach", {.after = "attach"});
  relay(table.put, "put", {access, "attach"});
  relay(table.get, "get", {access, "attach"});
  relay(table.atomic, "atomic", {access, "attach"});
  relay(table.register_memory, "register_memory", {ok | declined_quietly},
        [](auto real, auto... arguments) -> weft_status {
          return real(arguments...) == WEFT_OK ? WEFT_OK : WEFT_DECLINED;
        });
  relay(table.deregister_memory, "deregister_memory", {.after = "register_memory"});
  relay(table.list_devices, "list_devices", {ok});
  relay(table.send_packed, "send_packed", {ok | retry, "connect"});
}

void relay_services(weft_transport_services& services) {
  services.deliver = watched_deliver;
  services.connected = watched_connected;
  services.connection_failed = [](weft_peer* peer, const char* reason) {
    Connections::only().settle(endpoint_for(peer));
    core().transport->connection_failed(peer, reason);
  };
}

weft_endpoint* endpoint_for(const weft_peer* peer) {
  return Connections::only().endpoints[peer];
}

bool is_connecting(weft_endpoint* endpoint) {
  return Connections::only().owed.contains(endpoint);
}

void divert_frames(std::function<void(const Frame&)> receiver) {
  Connections::only().receiver = std::move(receiver);
}

}  // namespace weft::selftest
