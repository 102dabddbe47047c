// Opening mpirun's board, or starting a collector and opening that one's.
#include "runtime/peers/monitor.hpp"

#include <unistd.h>

#include <cstdlib>

#include "mca/profile_settings.hpp"
#include "mca/settings.hpp"
#include "observe/board.hpp"
#include "runtime/collector/collector.hpp"
#include "runtime/launcher/exchange.hpp"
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

}  // namespace

void seek_monitor() {
  launcher::prepare_recovery();
  if (job().has_launcher && !launcher::is_foreign()) {
    if (const char* address = std::getenv(board_variable)) {
      rank_board.open(address, job().rank(), job().ranks);
    }
    if (Notice* notice = rank_board.own_notice(); notice != nullptr && job().launcher_pid != 0) {
      notice->pid = getpid();
    }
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
