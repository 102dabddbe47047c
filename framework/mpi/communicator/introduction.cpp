#include "mpi/communicator/introduction.hpp"

#include <algorithm>
#include <array>

#include "mpi/communicator/identifier.hpp"
#include "runtime/job.hpp"

namespace weft {
namespace {

/// Starts what a leader tells its group. The other group's names follow, or an error's text.
struct Announcement {
  Context id = 0;
  std::int64_t error_class = MPI_SUCCESS;
};

Parcel trade_with_leader(const Meeting& leaders, const Parcel& parcel) {
  return leaders.trade(1 - leaders.group().rank(), parcel);
}

Parcel learn_other_group(const Meeting& leaders, const Group& group) {
  Parcel parcel;
  append_value(parcel, Announcement{.id = leaders.agree_on_id()});
  append_values<weft_process_name>(parcel, group.names());
  return trade_with_leader(leaders, parcel);
}

Parcel announce_failure(const Error& error) {
  Parcel parcel;
  append_value(parcel, Announcement{.error_class = error.error_class()});
  append_values<char>(parcel, std::string_view(error.what()));
  return parcel;
}

Introduction read_announcement(std::span<const std::byte> rest, const Group& local, int leader) {
  const auto announcement = take_value<Announcement>(rest);
  if (announcement.error_class != MPI_SUCCESS) {
    fail(static_cast<int>(announcement.error_class), "at the local leader, rank {}: {}", leader,
         std::string(reinterpret_cast<const char*>(rest.data()), rest.size()));
  }
  std::vector<weft_process_name> names;
  while (!rest.empty()) {
    names.push_back(take_value<weft_process_name>(rest));
    if (local.contains(names.back())) {
      fail(MPI_ERR_COMM, "the two groups must be disjoint, but local rank {} is remote rank {} too",
           local.rank_of(names.back()), names.size() - 1);
    }
  }
  return {announcement.id, make_ref<Group>(names)};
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
  const std::vector<std::byte> record = Peer::self().record().encode();
  Parcel parcel;
  append_value(parcel, job().self);
  append_value<std::uint64_t>(parcel, record.size());
  append_values<std::byte>(parcel, record);
  return parcel;
}

void adopt_records(std::span<const std::byte> rest) {
  while (!rest.empty()) {
    const auto name = take_value<weft_process_name>(rest);
    const auto record = take_bytes(rest, take_value<std::uint64_t>(rest));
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
      parcel = announce_failure(error);
    }
  }
  local.broadcast(parcel, leader);
  Introduction introduction = read_announcement(parcel, group, leader);

  if (!all_of_this_job(group) || !all_of_this_job(*introduction.remote_group)) {
    parcel = own_named_record();
    local.gather(parcel, leader);
    if (leaders) {
      parcel = trade_with_leader(*leaders, parcel);
    }
    local.broadcast(parcel, leader);
    adopt_records(parcel);
  }
  return introduction;
}

}  // namespace weft
