// What the leaders trade, and pass on to their groups.
#include "mpi/constructors/introduction.hpp"

#include <algorithm>
#include <array>

#include "mpi/communicator/collectively.hpp"
#include "mpi/group/identifier.hpp"
#include "p2p/transport/transports.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {
namespace {

/// Gives our id, the other leader's, and then the members of its group.
Parcel learn_other_group(const Trade& trade, const Group& group) {
  Word all{WireWriter().value(draw_id()).take()};
  Word ours = all;
  ours.add({group.members().written()});
  all.add(trade(ours));
  return all.take();
}

Introduction read_other_group(WireReader reader, const Group& local) {
  const Context id = std::min({reader.value<Context>(), reader.value<Context>()});
  Ref<Group> remote = make_ref<Group>(Members::read(reader));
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

enum class Whose { theirs, both_sides };

/// Collective over both groups. Gives every member what the others have passed. If any has died
/// without doing so, it fails on both sides.
Parcel swap_parcels(const Meeting& local, int leader, const Trade& trade, Parcel own, Whose whose) {
  Word ours{std::move(own)};
  local.gather(ours, leader);
  return hear_from_leader(local, leader, [&] {
    Word theirs = trade(ours);
    theirs.add(whose == Whose::both_sides ? ours : Word{{}, ours.failure});
    return theirs.take();
  });
}

/// Makes processes of different jobs known to each other.
void swap_records(const Meeting& local, int leader, const Trade& trade) {
  const std::uint64_t island = own_island();
  const Parcel islands =
      swap_parcels(local, leader, trade, WireWriter().value(island).take(), Whose::both_sides);
  for (WireReader reader(islands); !reader.at_end();) {
    if (reader.value<std::uint64_t>() != island || island == 0) {
      open_network_transports();
      break;
    }
  }
  adopt_records(WireReader(swap_parcels(local, leader, trade, own_named_record(), Whose::theirs)));
}

}  // namespace

Trade meet_leader(const Group& local, const Group& others, int rank, Context occasion,
                  Patron patron) {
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
  const Meeting leaders(make_ref<Group>(std::move(both)), derive_id(occasion, "leaders"), patron);
  return [leaders](const Word& word) { return leaders.trade(1 - leaders.group().rank(), word); };
}

Parcel hear_from_leader(const Meeting& local, int leader, const std::function<Parcel()>& step) {
  Word word;
  std::optional<Failure> own_failure;
  if (local.group().rank() == leader) {
    try {
      word.parcel = step();
    } catch (const Error& error) {
      own_failure = {error.error_class(), error.what()};
      word.failure = {error.error_class(),
                      fmt::format("at the local leader, rank {}: {}", leader, error.what())};
    }
  }
  local.broadcast(word, leader);
  return own_failure ? Word{{}, own_failure}.take() : word.take();
}

Parcel hear_other_side(Communicator& both, std::span<const std::byte> ours) {
  const Context occasion = derive_id(both.context(), "sides");
  const Patron patron{&both, ContextUse::components};
  return collectively(both, [&] {
    return hear_from_leader(Meeting(&both.group(), occasion, patron), 0, [&] {
      const Trade trade = meet_leader(both.group(), both.peer_group(), 0, occasion, patron);
      return trade({{ours.begin(), ours.end()}}).take();
    });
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
    try {
      // Nobody may send before its receiver knows how to answer, and has the link.
      swap_parcels(local, leader, trade, {}, Whose::theirs);
    } catch (const Error&) {
      other.link->dissolve();
      throw;
    }
  }
  return other;
}

}  // namespace weft
