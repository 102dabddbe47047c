// Opening mpirun's board, or starting a collector and opening that one's.
#include "runtime/peers/monitor.hpp"

#include <unistd.h>

#include <cstdlib>

#include "mca/profile_settings.hpp"
#include "mca/report.hpp"
#include "mca/settings.hpp"
#include "observe/board.hpp"
#include "runtime/collector/collector.hpp"
#include "runtime/launcher/exchange.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/machine_map.hpp"
#include "runtime/launcher/recovery.hpp"
#include "runtime/launcher/warden.hpp"
#include "runtime/peers/peer.hpp"

namespace weft {
namespace {

bool wants_collector() {
  return profile_is_wanted() || launcher::prrte_recovers() ||
         (launcher::is_foreign() && integer_setting("runtime_collector") != 0);
}

std::vector<int> ranks_of_collector() {
  return job().has_launcher ? launcher::local_ranks() : std::vector{0};
}

/// A singleton that a rank has started is no part of that rank's job.
const char* given_root() {
  return job().has_launcher ? std::getenv(collector::root_variable) : nullptr;
}

/// Of the collector which that rank has started. No record is kept, as the two may never talk.
std::optional<collector::Address> collector_of(int rank) {
  std::vector<std::byte> bytes = collector::address();
  if (rank != job().rank()) {
    bytes = fetch_record(rank);
    bytes.erase(bytes.begin(), bytes.begin() + std::ssize(Record::decode(bytes).encode()));
  }
  return bytes.empty() ? std::nullopt : std::optional(collector::Address::decode(bytes));
}

void meet_collector() {
  const int starter = ranks_of_collector().front();
  const std::optional<collector::Address> own = collector_of(starter);
  if (!own) {
    return;
  }
  if (starter == job().rank()) {
    const collector::Address first = collector_of(0).value_or(collector::Address());
    collector::send_to_root(first.run, given_root() != nullptr ? given_root() : first.root);
  } else {
    collector::join(own->socket, job().rank(), profile_is_wanted());
  }
  if (collector::is_joined()) {
    rank_board.open(own->board.c_str(), job().rank(), job().ranks);
  }
}

/// The other ranks are in an earlier program, and would never come to this one's meetings.
void refuse_if_dead(const Notice& notice) {
  const bool is_alone = job().ranks == 1 && !fault_tolerant();
  if (notice.died_at == 0 && (!notice.has_begun || is_alone)) {
    return;
  }
  constexpr const char* reason =
      "MPI cannot start, since an earlier program of this rank has ended without calling "
      "MPI_Finalize; a dead rank stays dead, so retry the whole mpirun";
  if (!fault_tolerant()) {
    fatal(1, reason);
  }
  // An abort would end the survivors, and a PMIx_Finalize would hide the death.
  print_line(labelled(reason));
  _exit(1);
}

void open_board_of_mpirun() {
  if (const char* address = std::getenv(board_variable)) {
    rank_board.open(address, job().rank(), job().ranks);
  }
  if (Notice* notice = rank_board.own_notice()) {
    refuse_if_dead(*notice);
    // A script's earlier program has left it set.
    notice->resting = false;
    notice->pid = job().launcher_pid != 0 ? getpid() : 0;
  }
}

}  // namespace

void seek_monitor() {
  launcher::prepare_recovery();
  if (job().has_launcher && !launcher::is_foreign()) {
    open_board_of_mpirun();
    launcher::listen_for_deaths();
  } else if (wants_collector() && ranks_of_collector().front() == job().rank()) {
    collector::start({.job = job().self.job,
                      .size = job().ranks,
                      .ranks = ranks_of_collector(),
                      .is_root = job().rank() == 0 && given_root() == nullptr,
                      .has_launcher = job().has_launcher,
                      .is_profiled = profile_is_wanted(),
                      .outlives_deaths = launcher::prrte_recovers()});
  }
}

std::vector<std::byte> with_collector(std::span<const std::byte> record) {
  std::vector<std::byte> bytes = collector::address();
  bytes.insert(bytes.begin(), record.begin(), record.end());
  return bytes;
}

void meet_monitor() {
  if (job().has_launcher && !launcher::is_foreign()) {
    if (Notice* notice = rank_board.own_notice()) {
      notice->has_begun = true;
    }
    // mpirun may outlive deaths though this job has been told not to.
    if (std::getenv(parent_port_variable) != nullptr) {
      launcher::plead({Plea::Kind::ready});
    }
    return;
  }
  if (wants_collector()) {
    meet_collector();
    launcher::listen_for_deaths();
  }
  if (job().ranks_on_machine < job().ranks) {
    launcher::await_fetches();
  }
}

}  // namespace weft
