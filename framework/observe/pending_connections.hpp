// The connections that btls have left pending, for reports on waits.
#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "observe/records.hpp"
#include "support/immortal.hpp"

namespace weft {

class PendingConnections {
 public:
  void add(const ConnectionRecord& connection) {
    const auto place = [](const ConnectionRecord& each) {
      return std::tuple(each.peer.other_job, each.peer.rank);
    };
    all_.insert(std::ranges::upper_bound(all_, place(connection), {}, place), connection);
  }
  void remove(const ConnectionRecord& connection) {
    std::erase_if(all_, [&](const ConnectionRecord& each) {
      return each.peer == connection.peer && each.btl.view() == connection.btl.view();
    });
  }

  /// In order of peer.
  std::span<const ConnectionRecord> all() const { return all_; }
  bool any_to(const ProcessRecord& peer) const {
    return std::ranges::find(all_, peer, &ConnectionRecord::peer) != all_.end();
  }

 private:
  std::vector<ConnectionRecord> all_;
};

inline constinit Immortal<PendingConnections> pending_connections;

}  // namespace weft
