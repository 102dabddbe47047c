// Opening btls, and choosing among them.
#include "p2p/transport/transports.hpp"

#include <algorithm>
#include <vector>

#include "mca/answers.hpp"
#include "mca/framework.hpp"
#include "mca/report.hpp"
#include "p2p/message/settings.hpp"
#include "p2p/transport/loopback.hpp"
#include "runtime/checkers/checkers.hpp"
#include "runtime/checkers/leak_excuses.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/lending.hpp"
#include "runtime/memory/lasting_memory.hpp"
#include "runtime/peers/opening.hpp"
#include "runtime/peers/peer_segments.hpp"
#include "runtime/progress/doorbell.hpp"
#include "runtime/progress/progress.hpp"
#include "runtime/progress/set_up.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

constinit Immortal<std::vector<std::unique_ptr<Transport>>> transports;
constinit const Transport* in_connect = nullptr;

/// A memory checker sees neither a peer nor an adapter touch our memory. So under one, all data
/// travels by `send`, and peers are told so in the ways that any btl may tell them.
weft_btl with_frames_only(weft_btl btl) {
  btl.reserve = nullptr;
  btl.send_packed = nullptr;
  btl.offer = nullptr;
  btl.expose = nullptr;
  btl.fetch = [](auto...) -> weft_status { return WEFT_DECLINED; };
  btl.put = btl.get = [](auto...) -> weft_status { return WEFT_DECLINED; };
  return btl;
}

int poll_btl(weft_progress_hook* hook) {
  polled_transport = static_cast<Transport*>(hook);
  return static_cast<Transport*>(hook)->btl.progress();
}

/// A network's library keeps its pointers in memory that it maps itself, where LeakSanitizer does
/// not look. So whatever a btl allocates as it connects, sends or polls is excused.
int poll_excused(weft_progress_hook* hook) {
  const LeakExcuse excuse;
  return poll_btl(hook);
}

bool open_transport(Candidate& candidate) {
  if (!open_component(candidate)) {
    return false;
  }
  const auto btl = candidate.table<weft_btl>();
  Transport& transport = *transports->emplace_back(std::make_unique<Transport>());
  transport.btl = under_checker() ? with_frames_only(btl) : btl;
  transport.own_table = candidate.descriptor->table;
  transport.name = candidate.name;
  transport.priority = candidate.priority;
  transport.poll = under_checker() ? poll_excused : poll_btl;
  transport.descriptor = btl.descriptor != nullptr ? btl.descriptor() : -1;
  if (btl.arm != nullptr) {
    transport.arm = [](weft_progress_hook* self) {
      return static_cast<Transport*>(self)->btl.arm();
    };
  } else {
    keep_sleeps_short();
  }
  add_watch(transport);
  return true;
}

void write_own_record() {
  Record record{.node = job().node,
                .machine = job().machine,
                .view = job().view,
                .collectives = supply_of("coll"),
                .checks = checking(),
                .host_name = job().host_name,
                .doorbell = own_doorbell_location(),
                .lender = lending_address(),
                .warnings = held_warnings()};
  for (const auto& transport : *transports) {
    const weft_run address = transport->btl.address();
    if (address.base == nullptr && address.size != 0) {
      fail_result(address_of(transport->btl.address), "an address whose base is NULL");
    }
    const auto* bytes = static_cast<const std::byte*>(address.base);
    record.addresses.push_back(
        {transport->name, transport->priority, {bytes, bytes + address.size}});
  }
  Peer::self().set_record(std::move(record));
}

/// It keeps no record, since a second exchange may replace them.
bool shares_memory_with_all_ranks() {
  for (int rank = 1; rank < job().ranks; ++rank) {
    if (!shares_memory_with(Record::decode(fetch_record(rank)))) {
      return false;
    }
  }
  return true;
}

/// A job on one node has left its network btls closed. Rank 0 finds out whether some ranks need
/// them after all. If so, all open them, and say so in a second exchange.
void meet_other_ranks(bool network_is_closed) {
  exchange_records(own_record().encode());
  if (!job().spans_nodes() && verdict_of_rank_0(job().rank() == 0 && network_is_closed &&
                                                !shares_memory_with_all_ranks())) {
    open_network_transports();
    exchange_records(own_record().encode());
  }
}

/// A btl that both ends have.
struct Option {
  const Transport* transport;
  const Record::Address* address;

  /// The two ends may have been given different priorities, so they go by the sum.
  bool operator<(const Option& other) const {
    const int mine = transport->priority + address->priority;
    const int others = other.transport->priority + other.address->priority;
    return mine != others ? mine > others : transport->name < other.transport->name;
  }
};

/// `losers` gains why the rest of our btls are no option.
std::vector<Option> options_for(Peer& peer, std::string& losers) {
  const std::vector<Record::Address>& addresses = peer.record().addresses;
  std::vector<Option> options;
  for (const auto& transport : *transports) {
    const auto address = std::find_if(addresses.begin(), addresses.end(), [&](const auto& each) {
      return each.btl == transport->name;
    });
    if (transport->btl.reach == WEFT_BTL_NODE && !peer.on_this_node()) {
      losers += fmt::format("; {} does not leave the node", transport->name);
    } else if (address == addresses.end()) {
      losers += fmt::format("; {} has not opened {}", peer.describe(), transport->name);
    } else if (transport->btl.reach == WEFT_BTL_NODE && !peer.shares_memory()) {
      losers += fmt::format(
          "; {} needs shared memory, and the two can neither look into each other's /proc nor pass "
          "a descriptor",
          transport->name);
    } else {
      options.push_back({transport.get(), &*address});
    }
  }
  std::sort(options.begin(), options.end());
  return options;
}

bool try_to_connect(Peer& peer, const Option& option, Route& route) {
  const std::vector<std::byte>& address = option.address->bytes;
  const weft_run run{const_cast<std::byte*>(address.data()), address.size()};
  const LeakExcuse excuse;
  const Transport* const outer = std::exchange(in_connect, option.transport);
  const weft_status status = option.transport->btl.connect(&peer, run, &route);
  in_connect = outer;
  route.began_pending =
      vetted<WEFT_DECLINED, WEFT_PENDING>(status, option.transport->btl.connect) == WEFT_PENDING;
  return status != WEFT_DECLINED;
}

std::string why_others_are_closed() {
  std::string reasons;
  for (const Candidate& candidate : candidates("btl")) {
    if (candidate.state == Candidate::State::closed) {
      reasons += fmt::format("; {} (priority {}) is not needed on one node", candidate.name,
                             candidate.priority);
    }
  }
  const std::string refused = refusals("btl");
  return refused.empty() ? reasons : reasons + "; " + refused;
}

void check_limits(const Route& route) {
  if (route.max_payload < WEFT_BTL_MIN_PAYLOAD || route.eager_limit > route.max_payload ||
      route.fragment_size == 0 || route.fragment_size > route.max_payload) {
    fail(WEFT_ERR_INTERN,
         "btl {} gave impossible limits: max_payload {}, eager_limit {}, fragment_size {}",
         route.transport->name, route.max_payload, route.eager_limit, route.fragment_size);
  }
}

}  // namespace

const Transport* connecting_transport() {
  return in_connect;
}

void open_transports() {
  bool job_is_covered = false;
  for (Candidate& candidate : load_candidates("btl")) {
    if (candidate.table<weft_btl>().reach == WEFT_BTL_NODE) {
      job_is_covered |= open_transport(candidate) && !job().spans_nodes();
    } else if (!job_is_covered) {
      open_transport(candidate);
    }
  }
  write_own_record();
  meet_other_ranks(job_is_covered);
  release_warnings();
}

void open_network_transports() {
  // Other threads may get in while a btl opens.
  const SetUpTurn turn;
  for (Candidate& candidate : candidates("btl")) {
    if (candidate.state == Candidate::State::closed) {
      open_transport(candidate);
    }
  }
  write_own_record();
}

void retire_transports() {
  release_keepsakes();
  for (const auto& transport : *transports) {
    remove_hook(*transport);
  }
}

const Record& own_record() {
  return Peer::self().record();
}

std::span<const std::unique_ptr<Transport>> open_btls() {
  return *transports;
}

TransportCounts counts_of_btl(std::string_view name) {
  const auto found =
      std::ranges::find_if(*transports, [&](const auto& each) { return each->name == name; });
  return found != transports->end() ? (*found)->counts : TransportCounts();
}

Route connect_by(std::string_view btl, Peer& peer) {
  std::string losers;
  for (const Option& option : options_for(peer, losers)) {
    Route route{{}, option.transport};
    if (option.transport->name == btl && try_to_connect(peer, option, route)) {
      return route;
    }
  }
  return {};
}

Route connect_to(Peer& peer) {
  if (&peer == &Peer::self()) {
    return loopback_route();
  }
  std::string losers;
  const std::vector<Option> options = options_for(peer, losers);
  for (auto option = options.begin(); option != options.end(); ++option) {
    Route route{{}, option->transport};
    if (!try_to_connect(peer, *option, route)) {
      losers += fmt::format("; {} declined: {}", route.transport->name, host->report->reason());
      continue;
    }
    check_limits(route);
    const std::string choice = fmt::format("btl {} (priority {}) reaches {}", route.transport->name,
                                           route.transport->priority, peer.describe());
    trace("btl", 1, choice);
    if (explaining()) {
      for (auto loser = option + 1; loser != options.end(); ++loser) {
        losers += fmt::format("; {} has a lower priority ({})", loser->transport->name,
                              loser->transport->priority);
      }
      explain(choice + losers + why_others_are_closed());
    }
    return route;
  }
  fail(WEFT_ERR_OTHER, "no btl leads from {} on {} to {} on {}{}{}", Peer::self().describe(),
       job().host_name, peer.describe(), peer.record().host_name, losers, why_others_are_closed());
}

}  // namespace weft
