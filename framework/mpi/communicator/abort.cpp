// Whom an abort is for.
#include "mpi/communicator/abort.hpp"

#include <algorithm>

#include "mpi/base/locks.hpp"
#include "mpi/communicator/communicator.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/recovery.hpp"
#include "runtime/launcher/warden.hpp"

namespace weft {
namespace {

std::vector<weft_process_name> members_of(const Communicator& communicator) {
  std::vector<weft_process_name> members;
  const auto add = [&](const Group& group) {
    for (int rank = 0; rank < group.size(); ++rank) {
      members.push_back(group.name(rank));
    }
  };
  add(communicator.group());
  if (communicator.is_inter()) {
    add(communicator.peer_group());
  }
  return members;
}

/// An abort does not hold the gate, so it cannot read the list of failed peers.
bool spares_a_rank_of_own_job(const Communicator& communicator,
                              std::span<const weft_process_name> members) {
  const auto is_dead_outsider = [&](weft_process_name dead) {
    return in_own_job(dead) && !communicator.group().contains(dead) &&
           !communicator.peer_group().contains(dead);
  };
  return std::ranges::count_if(members, in_own_job) +
             std::ranges::count_if(launcher::known_deaths(), is_dead_outsider) <
         job().ranks;
}

/// Empty for all jobs.
std::vector<weft_process_name> victims_of(MPI_Comm handle) {
  const TablesLock lock;
  const Communicator* communicator = communicator_handles.find(handle);
  if (communicator == nullptr || handle == MPI_COMM_WORLD) {
    return {};
  }
  const std::vector<weft_process_name> members = members_of(*communicator);
  return members.size() == 1 || spares_a_rank_of_own_job(*communicator, members)
             ? members
             : std::vector<weft_process_name>();
}

}  // namespace

void abort_members(MPI_Comm handle, int status, std::string_view text) {
  if (launcher::outlives_deaths()) {
    if (const std::vector<weft_process_name> victims = victims_of(handle); !victims.empty()) {
      fatal_for(victims, status, text);
    }
  }
  fatal(status, text);
}

}  // namespace weft
