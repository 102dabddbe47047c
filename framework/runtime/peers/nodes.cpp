// The job's machines, from the launcher's map, or where it has none from the ranks' records.
#include "runtime/peers/nodes.hpp"

#include <map>

#include "mca/report.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/machine_map.hpp"
#include "runtime/peers/peer.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

Locality machines_by_records() {
  std::map<std::uint64_t, Ranges> ranks_by_machine;
  for (int rank = 0; rank < job().ranks; ++rank) {
    ranks_by_machine[Record::decode(fetch_record(rank)).machine].add(rank);
  }
  Locality map;
  for (const auto& [machine, ranks] : ranks_by_machine) {
    map.add_node(ranks);
  }
  return map;
}

const Locality& job_machines() {
  static constinit Immortal<std::optional<Locality>> known;
  std::optional<Locality>& map = *known;
  if (!map) {
    map = launcher::machine_map(job().ranks);
    const bool is_launchers = map.has_value();
    if (!is_launchers) {
      map = machines_by_records();
    }
    if (speaks_for_job() && explaining()) {
      explain(fmt::format("the job is on {} machines, by {}", map->nodes(),
                          is_launchers ? "the launcher's map"
                                       : "every rank's record, as the launcher has no sound map"));
    }
  }
  return *map;
}

}  // namespace

NodeStretch leading_node(StridedRange ranks) {
  if (!job().spans_nodes()) {
    return {job().node, ranks.count};
  }
  const int first = static_cast<int>(ranks.first);
  if (const std::optional<std::uint64_t> local = node_if_on_machine(first)) {
    return {*local, 1};
  }
  const Locality& machines = job_machines();
  const auto [machine, on_machine] = machines.position_of(first);
  const auto node =
      static_cast<std::uint64_t>(machine) * job().virtual_nodes + first % job().virtual_nodes;
  if (job().virtual_nodes > 1 || !machines.consecutive()) {
    return {node, 1};
  }
  const int lowest = first - on_machine;
  return {node, ranks.count_within(lowest, lowest + machines.ranks_on(machine) - 1)};
}

}  // namespace weft
