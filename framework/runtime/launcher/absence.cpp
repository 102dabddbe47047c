// Reading the launcher's table of the job's processes.
#include "runtime/launcher/absence.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "runtime/checkers/leak_excuses.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/pmix.hpp"

namespace weft::launcher {
namespace {

/// PRRTE has no PMIx state for a process that has ended well, nor for one of its own host that has
/// only closed its output. There the pid decides, unless a container gives pids another meaning.
bool has_exited(const pmix_proc_info_t& entry, bool pids_are_ours) {
  if (entry.state != PMIX_PROC_STATE_UNDEF || entry.pid <= 0) {
    return entry.state == PMIX_PROC_STATE_TERMINATED;
  }
  return !node_if_on_machine(static_cast<int>(entry.proc.rank)) ||
         (pids_are_ours && kill(entry.pid, 0) != 0 && errno == ESRCH);
}

std::optional<int> first_exited_in(const pmix_value_t* table) {
  if (table == nullptr || table->data.darray->type != PMIX_PROC_INFO) {
    return std::nullopt;
  }
  const std::span entries(static_cast<const pmix_proc_info_t*>(table->data.darray->array),
                          table->data.darray->size);
  const bool pids_are_ours = std::ranges::any_of(entries, [](const pmix_proc_info_t& entry) {
    return static_cast<int>(entry.proc.rank) == rank() && entry.pid == getpgrp();
  });
  for (const pmix_proc_info_t& entry : entries) {
    if (has_exited(entry, pids_are_ours)) {
      return static_cast<int>(entry.proc.rank);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> rank_that_has_exited() {
  const LeakExcuse excuse;
  // The whole table of a large job is too much to send to each rank.
  const char* const key =
      job().is_large && job().local_rank != 0 ? PMIX_QUERY_LOCAL_PROC_TABLE : PMIX_QUERY_PROC_TABLE;
  std::array<char*, 2> keys{const_cast<char*>(key), nullptr};
  PmixInfo qualifiers;
  qualifiers.text(PMIX_NSPACE, name_space()).flag(PMIX_QUERY_REFRESH_CACHE);
  pmix_query_t query{keys.data(), qualifiers.data(), qualifiers.size()};
  pmix_info_t* results = nullptr;
  std::size_t count = 0;
  if (PMIx_Query_info(&query, 1, &results, &count) != PMIX_SUCCESS) {
    return std::nullopt;
  }
  const std::optional<int> exited =
      first_exited_in(value_in({results, count}, key, PMIX_DATA_ARRAY));
  PMIX_INFO_FREE(results, count);
  return exited;
}

}  // namespace weft::launcher
