// Works out this process's place in its job, from the launcher's facts or with no launcher at all.
#include "runtime/launcher/job.hpp"

#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <weft/naming.hpp>

#include "mca/report.hpp"
#include "mca/settings.hpp"
#include "runtime/launcher/exchange.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/lending.hpp"
#include "runtime/launcher/machine_map.hpp"
#include "runtime/launcher/other_launchers.hpp"
#include "runtime/launcher/pmix.hpp"
#include "support/immortal.hpp"
#include "system/limits.hpp"
#include "system/place.hpp"
#include "system/process_view.hpp"

namespace weft {
namespace {

struct Membership {
  Job job{};
  int exchanges = 0;
  std::vector<int> ranks_on_machine;  ///< Sorted.
};
Immortal<Membership> membership;

std::string record_key(int exchange) {
  return fmt::format("weft.record.{}", exchange);
}

/// Tells apart machines that have one name. It is empty where /proc is hidden.
std::string boot_id() {
  std::array<char, 64> id{};
  const int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return {};
  }
  const ssize_t length = read(file, id.data(), id.size());
  close(file);
  return {id.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

/// A container may give each rank a host name of its own, so the launcher's name for the machine
/// counts. Some launchers leave out the domain.
std::uint64_t identify_machine(const Job& joined) {
  const std::string name = joined.has_launcher
                               ? launcher::text(PMIX_HOSTNAME).value_or(joined.host_name)
                               : joined.host_name;
  return stable_hash(boot_id() + name.substr(0, name.find('.')));
}

/// In another PID namespace, mpirun's pid would name nobody, or a stranger.
pid_t find_launcher_pid() {
  const char* pid = std::getenv(launcher_pid_variable);
  if (pid == nullptr) {
    return getppid();
  }
  const char* space = std::getenv(launcher_pid_namespace_variable);
  return space != nullptr && space == std::to_string(namespace_number("pid")) ? std::atoi(pid) : 0;
}

/// A launcher reads our output from a pipe, where the C library would hold whole lines back, and
/// lose them if the job is ended. A buffer that the program chose for itself is left alone.
void show_output_by_lines() {
  const std::size_t size = __fbufsize(stdout);
  if (size == 0 || size == static_cast<std::size_t>(getpagesize())) {
    setlinebuf(stdout);
    std::fflush(stdout);
  }
}

void join_launched_job(Job& joined) {
  launcher::connect();
  joined.has_launcher = true;
  joined.self = {stable_hash(launcher::name_space()), static_cast<std::uint64_t>(launcher::rank())};
  set_reporting_rank(joined.rank());
  const std::optional<int> ranks = launcher::number(PMIX_JOB_SIZE);
  if (!ranks) {
    fail(WEFT_ERR_OTHER, "the launcher did not say how many ranks the job has");
  }
  joined.ranks = *ranks;
  joined.universe_size = launcher::number(PMIX_UNIV_SIZE);
  const char* application = std::getenv(application_number_variable);
  joined.application_number =
      application != nullptr ? std::atoi(application) : launcher::number(PMIX_APPNUM);
  joined.launcher_pid = find_launcher_pid();
  membership->ranks_on_machine = launcher::local_ranks();
  // A script may run one program after another, and PRRTE would hand out the first one's records.
  while (launcher::is_prrte() &&
         launcher::has_shared(record_key(membership->exchanges + 1).c_str())) {
    ++membership->exchanges;
  }
  show_output_by_lines();
}

void make_job_of_one(Job& joined) {
  joined.self = {stable_hash(random_token()), 0};
  joined.ranks = 1;
  set_reporting_rank(0);
  membership->ranks_on_machine = {0};
}

std::uint64_t node_of_local(int rank) {
  return job().machine + rank % job().virtual_nodes;
}

}  // namespace

const Job& job() {
  return membership->job;
}

void join_job() {
  Job& joined = membership->job;
  joined.size = sizeof(weft_job);
  require_room_to_start();
  launcher::refuse_other_launchers();
  if (launcher::offered() && launcher::claim_place()) {
    join_launched_job(joined);
  } else {
    make_job_of_one(joined);
  }

  utsname system{};
  uname(&system);
  joined.host_name = system.nodename;
  joined.machine = identify_machine(joined);
  joined.view = process_view(open_lending());
  joined.fault_tolerant = integer_setting("mpi_ft_enable") != 0 ? 1 : 0;
  joined.virtual_nodes = std::max<int>(1, integer_setting("runtime_virtual_nodes"));
  joined.is_large = joined.ranks > integer_setting("runtime_large_job");
  joined.node = node_of_local(joined.rank());
  const std::vector<int>& local = membership->ranks_on_machine;
  joined.ranks_on_machine = static_cast<int>(local.size());
  for (const int rank : local) {
    if (node_of_local(rank) == joined.node) {
      ++joined.ranks_on_node;
      joined.local_rank += rank < joined.rank() ? 1 : 0;
    }
  }
}

void leave_job() {
  close_lending();
  launcher::disconnect();
}

std::optional<std::uint64_t> node_if_on_machine(int rank) {
  const std::vector<int>& local = membership->ranks_on_machine;
  if (!std::binary_search(local.begin(), local.end(), rank)) {
    return std::nullopt;
  }
  return node_of_local(rank);
}

void share_record(std::span<const std::byte> own) {
  if (job().ranks > 1) {
    launcher::share(record_key(++membership->exchanges).c_str(), own,
                    job().is_large ? launcher::Spread::on_demand : launcher::Spread::at_once);
  }
}

bool verdict_of_rank_0(bool own) {
  if (job().ranks == 1) {
    return own;
  }
  // A get that waits for its key would save the fence, but PMIx 4.2 leaves some unanswered.
  constexpr const char* key = "weft.verdict";
  launcher::share(key, std::as_bytes(std::span(&own, 1)), launcher::Spread::at_once);
  return launcher::shared_by(0, key).at(0) != std::byte{0};
}

std::vector<std::byte> fetch_record(int rank) {
  std::vector<std::byte> record =
      launcher::shared_by(rank, record_key(membership->exchanges).c_str());
  if (record.empty()) {
    launcher::note_lost_peer();
    fail(WEFT_ERR_OTHER, "rank {} could not start", rank);
  }
  return record;
}

}  // namespace weft
