// What the leaders trade, and pass on to their groups.
#include "mpi/constructors/introduction.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "mpi/communicator/identifier.hpp"
#include "p2p/transport/transports.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {
namespace {

Parcel joined_parcels(Parcel first, const Parcel& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Gives our id, the other leader's, and then the ranges of its group.
Parcel learn_other_group(const Trade& trade, const Group& group) {
  const Context drawn = draw_id();
  WireWriter writer;
  writer.value(drawn);
  group.members().for_each([&](ProcessRange processes, int /*start*/) {
    const auto& [first, count, stride] = processes.ranks;
    writer.value(processes.job).value(static_cast<int>(first)).value(count).value(stride);
  });
  return joined_parcels(WireWriter().value(drawn).take(), trade(writer.take()));
}

ProcessRange read_processes(WireReader& reader) {
  const auto other_job = reader.value<std::uint64_t>();
  const StridedRange ranks{reader.value<int>(), reader.value<int>(), reader.value<int>()};
  if (ranks.count < 1 || ranks.stride == 0 || ranks.lowest() < 0 || ranks.highest() > INT_MAX) {
    fail(MPI_ERR_OTHER, "a peer runs another version of Weft; use one version everywhere");
  }
  return {other_job, ranks};
}

Introduction read_other_group(WireReader reader, const Group& local) {
  const Context id = std::min({reader.value<Context>(), reader.value<Context>()});
  Members members;
  while (!reader.at_end()) {
    members.add(read_processes(reader));
  }
  Ref<Group> remote = make_ref<Group>(std::move(members));
  if (const Ranges common = remote->ranks_within(local); !common.empty()) {
    fail(MPI_ERR_COMM, "the two groups must be disjoint, but local rank {} is remote rank {} too",
         local.rank_of(remote->name(static_cast<int>(common[0]))), common[0]);
  }
  return {id, std::move(remote)};
}

/// Each process speaks for itself, since a record gains an address when a transport opens late.
Parcel own_named_record() {
  return WireWriter().value(job().self).block(Peer::self().record().encode()).take();
}

void adopt_records(WireReader reader) {
  while (!reader.at_end()) {
    const auto name = reader.value<weft_process_name>();
    const auto record = reader.block();
    if (!in_own_job(name)) {
      Peer::find(name)->set_record(Record::decode(record));
    }
  }
}

/// Equal for processes that are sure to reach each other with no network, or 0 if this one cannot.
std::uint64_t own_island() {
  const auto btls = open_btls();
  const bool found = std::any_of(btls.begin(), btls.end(), [](const auto& transport) {
    return transport->btl.reach == WEFT_BTL_NODE;
  });
  return found ? derive_id(job().node, job().view) : 0;
}

/// Makes processes of different jobs known to each other.
void swap_records(const Meeting& local, int leader, const Trade& trade) {
  const auto swap = [&](Parcel parcel, bool with_our_own) {
    local.gather(parcel, leader);
    return hear_from_leader(local, leader, [&] {
      return joined_parcels(trade(parcel), with_our_own ? parcel : Parcel());
    });
  };

  const std::uint64_t island = own_island();
  const Parcel islands = swap(WireWriter().value(island).take(), true);
  for (WireReader reader(islands); !reader.at_end();) {
    if (reader.value<std::uint64_t>() != island || island == 0) {
      open_network_transports();
      break;
    }
  }
  adopt_records(WireReader(swap(own_named_record(), false)));
  // Nobody may send before its receiver knows how to answer.
  swap({}, false);
}

}  // namespace

Trade meet_leader(const Group& local, const Group& others, int rank, Context occasion) {
  if (rank < 0 || rank >= others.size()) {
    fail(MPI_ERR_RANK, "the remote leader is {}, but must be a rank from 0 to {}", rank,
         others.size() - 1);
  }
  if (local.contains(others.name(rank))) {
    fail(MPI_ERR_RANK, "the remote leader, rank {}, is in the local group", rank);
  }
  std::array names{job().self, others.name(rank)};
  if (precedes(names[1], names[0])) {
    std::swap(names[0], names[1]);
  }
  Members both(ProcessRange::of(names[0]));
  both.add(ProcessRange::of(names[1]));
  const Meeting leaders(make_ref<Group>(std::move(both)), derive_id(occasion, "leaders"));
  return
      [leaders](const Parcel& parcel) { return leaders.trade(1 - leaders.group().rank(), parcel); };
}

Parcel hear_from_leader(const Meeting& local, int leader, const std::function<Parcel()>& step) {
  const bool leading = local.group().rank() == leader;
  Parcel parcel;
  if (leading) {
    try {
      parcel = WireWriter().value<int>(MPI_SUCCESS).block(step()).take();
    } catch (const Error& error) {
      parcel = WireWriter().value(error.error_class()).text(error.what()).take();
    }
  }
  local.broadcast(parcel, leader);
  WireReader reader(parcel);
  if (const int error_class = reader.value<int>(); error_class != MPI_SUCCESS) {
    fail(error_class, "{}{}", leading ? "" : fmt::format("at the local leader, rank {}: ", leader),
         reader.text());
  }
  const std::span<const std::byte> result = reader.block();
  return {result.begin(), result.end()};
}

Parcel hear_other_side(const Communicator& both, std::span<const std::byte> ours) {
  const Context occasion = derive_id(both.context(), "sides");
  return hear_from_leader(Meeting(&both.group(), occasion), 0, [&] {
    return meet_leader(both.group(), both.peer_group(), 0, occasion)({ours.begin(), ours.end()});
  });
}

Introduction introduce_groups(const Meeting& local, int leader,
                              const std::function<Trade()>& reach_other_leader) {
  const Group& group = local.group();
  if (leader < 0 || leader >= group.size()) {
    fail(MPI_ERR_RANK, "the local leader is {}, but the local group has {} ranks", leader,
         group.size());
  }
  Trade trade;
  const Parcel announcement = hear_from_leader(local, leader, [&] {
    trade = reach_other_leader();
    return learn_other_group(trade, group);
  });
  Introduction other = read_other_group(WireReader(announcement), group);
  if (!group.members().all_of_own_job() || !other.remote_group->members().all_of_own_job()) {
    swap_records(local, leader, trade);
    other.link = &Link::make(other.id, group, other.remote_group);
  }
  return other;
}

}  // namespace weft
