// Settling a job's hosts, and the seats that a rank file or a sequence of hosts gives its ranks.
#include "placement/seats.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "command/hosts.hpp"
#include "placement/rank_file.hpp"

namespace weft::mpirun {
namespace {

using Hosts = std::vector<Host>;

Hosts merged(const Hosts& typed) {
  Hosts hosts;
  for (const Host& host : typed) {
    add_host(hosts, host);
  }
  return hosts;
}

/// The hosts that relative names count in: those named, or else the allocation's.
class Pool {
 public:
  Pool(Hosts named, const Allocation& allocation)
      : named_(std::move(named)), allocation_(allocation) {}

  std::string resolve(const std::string& name) {
    const std::optional<int> index = relative_index(name);
    if (!index) {
      return name;
    }
    if (hosts_.empty()) {
      hosts_ = named_.empty() ? allocation_() : merged(named_);
    }
    if (*index >= std::ssize(hosts_)) {
      give_up(wrong_usage, "there is no host {}; the last is +n{}, which is {}", name,
              hosts_.size() - 1, hosts_.back().name);
    }
    return hosts_[*index].name;
  }

  void resolve(Hosts& hosts) {
    for (Host& host : hosts) {
      host.name = resolve(host.name);
    }
  }

 private:
  Hosts named_;
  Hosts hosts_;  ///< Empty until a relative name is met.
  const Allocation& allocation_;
};

void drop_unwanted(Hosts& hosts, const Mapping& mapping) {
  if (hosts.empty()) {
    return;
  }
  std::erase_if(hosts, [](const Host& host) { return host.slots == 0; });
  if (hosts.empty()) {
    give_up(wrong_usage, "every host has 0 slots");
  }
  std::erase_if(hosts, [&](const Host& host) {
    return mapping.skips_this_host && is_this_machine(host.name);
  });
  if (hosts.empty()) {
    give_up(wrong_usage, "nolocal leaves no host to run on");
  }
}

std::vector<Seat> seats_from_rank_file(Command& command, Pool& pool) {
  const Mapping& mapping = command.mapping;
  if (mapping.file.empty()) {
    give_up(wrong_usage, "no rank file is named; write --rankfile FILE");
  }
  if (mapping.cores_per_rank || !command.binding.user_list.empty() ||
      command.binding.list_is_ordered) {
    give_up(wrong_usage, "a rank file gives each rank its cores, so PE or another list cannot");
  }
  std::optional<long> ranks;
  for (Program& program : command.programs) {
    if (program.ranks || command.programs.size() > 1) {
      program.ranks = program.ranks.value_or(1);
      ranks = ranks.value_or(0) + *program.ranks;
    }
  }
  std::vector<Seat> seats = read_rank_file(mapping.file, ranks);
  if (!ranks) {
    command.programs.front().ranks = static_cast<int>(seats.size());
  }
  for (Seat& seat : seats) {
    seat.host = pool.resolve(seat.host);
  }
  return seats;
}

/// A rank for each mention of a host, whatever its slots.
std::vector<Seat> seats_from_sequence(Command& command, Pool& pool) {
  Hosts common = command.hosts;
  if (!command.mapping.file.empty()) {
    common.clear();
    add_host_file(common, command.mapping.file);
    pool.resolve(common);
  }
  drop_unwanted(common, command.mapping);
  std::vector<Seat> seats;
  long next_common = 0;
  for (Program& program : command.programs) {
    Hosts own = program.hosts;
    drop_unwanted(own, command.mapping);
    const Hosts& sequence = own.empty() ? common : own;
    if (sequence.empty()) {
      give_up(wrong_usage, "--map-by seq needs a host for each rank; add --hostfile FILE");
    }
    long next_own = 0;
    long& next = own.empty() ? next_common : next_own;
    const bool takes_all = command.programs.size() == 1 || !own.empty();
    program.ranks = program.ranks.value_or(takes_all ? sequence.size() : 1);
    if (next + *program.ranks > std::ssize(sequence)) {
      give_up(wrong_usage, "--map-by seq needs a host for each of {} ranks, but {} are listed",
              next + *program.ranks, sequence.size());
    }
    for (int rank = 0; rank < *program.ranks; ++rank) {
      seats.push_back({.host = sequence[next++].name});
    }
  }
  return seats;
}

/// The one of `hosts` that a seat names. With no hosts it may name any.
Host host_of_seat(const std::string& name, const Hosts& hosts, const Mapping& mapping) {
  auto host = std::ranges::find(hosts, name, &Host::name);
  if (host == hosts.end()) {
    host = std::ranges::find_if(hosts,
                                [&](const Host& other) { return is_same_host(other.name, name); });
  }
  if (host == hosts.end() && is_this_machine(name)) {
    host = std::ranges::find_if(hosts, is_this_machine, &Host::name);
  }
  if (host == hosts.end() && !hosts.empty()) {
    give_up(wrong_usage, "{} names {}, which is not among the job's hosts", mapping.file, name);
  }
  Host found = host == hosts.end() ? Host{.name = name} : *host;
  if (found.slots == 0 || (mapping.skips_this_host && is_this_machine(name))) {
    give_up(wrong_usage, "{} names {}, which is to have no ranks", mapping.file, name);
  }
  return found;
}

void take_seats(Command& command, const Allocation& allocation) {
  Mapping& mapping = command.mapping;
  if (command.ranking.round_robin || command.ranking.spans_hosts) {
    give_up(wrong_usage, "--map-by {} numbers the ranks itself, so --rank-by {} cannot",
            mapping.text, command.ranking.text);
  }
  Hosts named = named_hosts(command);
  Pool pool(named, allocation);
  mapping.seats = mapping.source == Mapping::Source::rank_file ? seats_from_rank_file(command, pool)
                                                               : seats_from_sequence(command, pool);
  named = merged(named);
  // Hosts without a seat stay, for the ranks that are spawned.
  command.hosts = named;
  drop_unwanted(command.hosts, mapping);
  std::map<std::string, std::string> known_as;
  for (Seat& seat : mapping.seats) {
    const auto [entry, is_new] = known_as.try_emplace(seat.host);
    if (is_new) {
      Host host = host_of_seat(seat.host, named, mapping);
      entry->second = host.name;
      if (named.empty()) {
        command.hosts.push_back(std::move(host));
      }
    }
    seat.host = entry->second;
  }
  for (Program& program : command.programs) {
    program.hosts.clear();
  }
}

}  // namespace

void settle_hosts(Command& command, const Allocation& allocation) {
  Pool({}, allocation).resolve(command.hosts);
  Pool pool(command.hosts, allocation);
  bool needs_common_hosts = false;
  for (Program& program : command.programs) {
    pool.resolve(program.hosts);
    needs_common_hosts |= program.hosts.empty();
  }
  if (command.programs.size() == 1 && !needs_common_hosts) {
    command.hosts = std::exchange(command.programs.front().hosts, {});
  }
  if (command.mapping.source != Mapping::Source::rule) {
    take_seats(command, allocation);
    return;
  }
  if (command.mapping.skips_this_host && needs_common_hosts && command.hosts.empty()) {
    command.hosts = allocation();
  }
  drop_unwanted(command.hosts = merged(command.hosts), command.mapping);
  for (Program& program : command.programs) {
    drop_unwanted(program.hosts = merged(program.hosts), command.mapping);
  }
}

std::string describe_slots(const Host& host) {
  if (!host.slots) {
    return fmt::format("host {} has no count of slots", host.name);
  }
  return fmt::format(
      "host {} has {} slot{}{}", host.name, *host.slots, host.slots == 1 ? "" : "s",
      host.most_ranks ? fmt::format(", and takes at most {} ranks", *host.most_ranks) : "");
}

}  // namespace weft::mpirun
