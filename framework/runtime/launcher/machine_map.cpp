// PMIx hands no client the launcher's node and process maps, but the lists of ranks that it has
// made of them, one for each machine. Asking for each rank's host instead would take a hundred
// times longer, and touch all of the store that PMIx shares among a machine's ranks.
#include "runtime/launcher/machine_map.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "runtime/checkers/leak_excuses.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/pmix.hpp"
#include "support/text.hpp"

namespace weft::launcher {
namespace {

std::vector<int> sorted_ranks(const std::string& list) {
  std::vector<int> ranks;
  for (const std::string& rank : list_items(list)) {
    ranks.push_back(std::atoi(rank.c_str()));
  }
  std::ranges::sort(ranks);
  return ranks;
}

std::vector<int> ranks_on_host(const std::string& host) {
  const LeakExcuse excuse;
  const pmix_proc_t nobody = pmix_process(name_space(), PMIX_RANK_UNDEF);
  PmixInfo directives;
  directives.flag(PMIX_NODE_INFO).text(PMIX_HOSTNAME, host).flag(PMIX_OPTIONAL);
  pmix_value_t* found = nullptr;
  const pmix_status_t status =
      PMIx_Get(&nobody, PMIX_LOCAL_PEERS, directives.data(), directives.size(), &found);
  const PmixValue value(found);
  const bool is_list =
      status == PMIX_SUCCESS && value->type == PMIX_STRING && value->data.string != nullptr;
  return sorted_ranks(is_list ? value->data.string : "");
}

}  // namespace

std::vector<int> local_ranks() {
  return sorted_ranks(text(PMIX_LOCAL_PEERS).value_or(std::to_string(rank())));
}

std::optional<Locality> machine_map(int ranks) {
  Locality map;
  std::vector<bool> placed(ranks);
  for (const std::string& host : list_items(text(PMIX_NODE_LIST).value_or(""))) {
    const std::vector<int> there = ranks_on_host(host);
    for (const int each : there) {
      if (each < 0 || each >= ranks || placed[each]) {
        return std::nullopt;
      }
      placed[each] = true;
    }
    if (!there.empty()) {
      map.add_node(Ranges(there));
    }
  }
  if (std::ranges::count(placed, true) != ranks ||
      map.ranks_of(map.position_of(rank()).node) != Ranges(local_ranks())) {
    return std::nullopt;
  }
  return map;
}

}  // namespace weft::launcher
