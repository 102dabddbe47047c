#include "mpi/communicator/introduction.hpp"

#include <array>
#include <optional>

#include "mpi/communicator/identifier.hpp"
#include "runtime/job.hpp"

namespace weft {
namespace {

Parcel trade_with_leader(const Meeting& leaders, const Parcel& parcel) {
  return leaders.trade(1 - leaders.group().rank(), parcel);
}

/// What a leader tells its group starts with an error class. MPI_SUCCESS is followed by the id and
/// the other group's names, and any other class by its text.
Parcel learn_other_group(const Meeting& leaders, const Group& group) {
  WireWriter writer;
  writer.value<int>(MPI_SUCCESS).value(leaders.agree_on_id());
  for (int rank = 0; rank < group.size(); ++rank) {
    writer.value(group.name(rank));
  }
  return trade_with_leader(leaders, writer.take());
}

Introduction read_announcement(WireReader reader, const Group& local, int leader) {
  if (const int error_class = reader.value<int>(); error_class != MPI_SUCCESS) {
    fail(error_class, "at the local leader, rank {}: {}", leader, reader.text());
  }
  const auto id = reader.value<Context>();
  std::vector<weft_process_name> names;
  while (!reader.at_end()) {
    names.push_back(reader.value<weft_process_name>());
    if (local.contains(names.back())) {
      fail(MPI_ERR_COMM, "the two groups must be disjoint, but local rank {} is remote rank {} too",
           local.rank_of(names.back()), names.size() - 1);
    }
  }
  return {id, make_ref<Group>(names)};
}

bool all_of_this_job(const Group& group) {
  for (int rank = 0; rank < group.size(); ++rank) {
    if (group.name(rank).job != job().self.job) {
      return false;
    }
  }
  return true;
}

/// Each process speaks for itself, since a record gains an address when a transport opens late.
Parcel own_named_record() {
  return WireWriter().value(job().self).block(Peer::self().record().encode()).take();
}

void adopt_records(WireReader reader) {
  while (!reader.at_end()) {
    const auto name = reader.value<weft_process_name>();
    const auto record = reader.block();
    if (name.job != job().self.job) {
      Peer::find(name)->set_record(Record::decode(record));
    }
  }
}

}  // namespace

Meeting meet_leader(const Group& local, const Group& others, int rank, Context occasion) {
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
  return {make_ref<Group>(names), derive_id(occasion, "leaders")};
}

Introduction introduce_groups(const Meeting& local, int leader,
                              const std::function<Meeting()>& reach_other_leader) {
  const Group& group = local.group();
  if (leader < 0 || leader >= group.size()) {
    fail(MPI_ERR_RANK, "the local leader is {}, but the local group has {} ranks", leader,
         group.size());
  }
  std::optional<Meeting> leaders;
  Parcel parcel;
  if (group.rank() == leader) {
    try {
      leaders = reach_other_leader();
      parcel = learn_other_group(*leaders, group);
    } catch (const Error& error) {
      parcel = WireWriter().value(error.error_class()).text(error.what()).take();
    }
  }
  local.broadcast(parcel, leader);
  Introduction introduction = read_announcement(WireReader(parcel), group, leader);

  if (!all_of_this_job(group) || !all_of_this_job(*introduction.remote_group)) {
    parcel = own_named_record();
    local.gather(parcel, leader);
    if (leaders) {
      parcel = trade_with_leader(*leaders, parcel);
    }
    local.broadcast(parcel, leader);
    adopt_records(WireReader(parcel));
  }
  return introduction;
}

}  // namespace weft
