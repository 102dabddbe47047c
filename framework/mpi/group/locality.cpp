// Sorting a group's ranks by node.
#include "runtime/launcher/locality.hpp"

#include <unordered_map>
#include <vector>

#include "mpi/group/group.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/peers/nodes.hpp"

namespace weft {
namespace {

class NodeSorter {
 public:
  explicit NodeSorter(const Group& group) : group_(group) {}

  /// These processes have the group's ranks from `start` on.
  void add(ProcessRange processes, int start) {
    for (int done = 0; done < processes.ranks.count;) {
      const NodeStretch stretch =
          leading({processes.job, processes.ranks.after(done)}, start + done);
      const auto [entry, is_new] = numbers_.try_emplace(stretch.node, ranks_by_node_.size());
      if (is_new) {
        ranks_by_node_.emplace_back();
      }
      ranks_by_node_[entry->second].add({start + done, stretch.count});
      done += stretch.count;
    }
  }

  Locality result() const {
    Locality locality;
    for (const Ranges& ranks : ranks_by_node_) {
      locality.add_node(ranks);
    }
    return locality;
  }

 private:
  /// Only records tell whether processes of different jobs share a node. Those of other jobs are at
  /// hand, and of this job one is read for each node.
  NodeStretch leading(ProcessRange processes, int rank) {
    if (!in_own_job(processes[0])) {
      return {group_.peer(rank).node(), 1};
    }
    NodeStretch stretch = leading_node(processes.ranks);
    if (!group_.members().all_of_own_job()) {
      const auto [entry, is_new] = nodes_by_record_.try_emplace(stretch.node);
      if (is_new) {
        entry->second = group_.peer(rank).node();
      }
      stretch.node = entry->second;
    }
    return stretch;
  }

  const Group& group_;
  std::unordered_map<std::uint64_t, std::size_t> numbers_;
  std::unordered_map<std::uint64_t, std::uint64_t> nodes_by_record_;
  std::vector<Ranges> ranks_by_node_;
};

}  // namespace

const Locality& Group::locality() const {
  if (!locality_) {
    NodeSorter sorter(*this);
    members_.for_each([&](ProcessRange processes, int start) { sorter.add(processes, start); });
    locality_ = std::make_unique<const Locality>(sorter.result());
  }
  return *locality_;
}

}  // namespace weft
