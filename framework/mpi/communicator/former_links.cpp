// The list of former links. Each watches one member at a time.
#include "mpi/communicator/former_links.hpp"

#include <algorithm>
#include <list>
#include <set>
#include <weft/plugin.hpp>

#include "mpi/agreement/council.hpp"
#include "p2p/losses.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/peers/failure_watches.hpp"
#include "runtime/peers/news.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

struct FormerLink {
  Context council;
  Ref<Group> members;
  /// Those of other jobs that come before this one have gone.
  int watched = 0;
  /// The failed members for which `members` no longer counts as a group.
  std::set<Peer*> left{};

  /// One lasting member may keep any number of links, which must not keep the memory of the dead
  /// mapped. Only the council shares `members`, and it sends them nothing.
  void leave_the_dead() {
    for (int place = 0; place < members->size(); ++place) {
      if (!in_own_job(members->name(place))) {
        if (Peer& peer = members->peer(place);
            peer.failure() != nullptr && left.insert(&peer).second) {
          peer.leave_group();
        }
      }
    }
  }

  bool is_needed() {
    for (; watched < members->size(); ++watched) {
      if (!in_own_job(members->name(watched))) {
        if (Peer& peer = members->peer(watched); peer.failure() == nullptr && !peer.has_ended()) {
          watch_for_end(peer);
          return true;
        }
      }
    }
    return false;
  }
};

Immortal<std::list<FormerLink>> former_links;

void drop_needless_links(weft_failure_watch* /*self*/) {
  or_fatal([] {
    for (auto link = former_links->begin(); link != former_links->end();) {
      if (link->is_needed()) {
        link->leave_the_dead();
        ++link;
      } else {
        // The group leaves all its members when it goes.
        std::ranges::for_each(link->left, &Peer::join_group);
        forget_council(link->council);
        link = former_links->erase(link);
      }
    }
  });
}

}  // namespace

void keep_former_link(Context council, Ref<Group> members) {
  static constinit weft_failure_watch watch{drop_needless_links};
  static constinit bool is_watching = false;
  if (!std::exchange(is_watching, true)) {
    add_failure_watch(&watch);
  }
  former_links->push_back({council, std::move(members)});
  review_requests();
}

bool is_on_former_link(weft_process_name name) {
  return std::ranges::any_of(*former_links,
                             [&](const FormerLink& link) { return link.members->contains(name); });
}

}  // namespace weft
