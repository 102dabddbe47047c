// The table of links. Ratifying one is the first round of its council, and its farewell the last.
#include "mpi/communicator/link.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <weft/plugin.hpp>

#include "mpi/agreement/council.hpp"
#include "mpi/communicator/former_links.hpp"
#include "mpi/communicator/strangers.hpp"
#include "mpi/group/identifier.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/progress/progress.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

Immortal<std::map<Context, Link>> live_links;
/// The groups that threads are meeting in `end_unused`.
Immortal<std::list<const Group*>> disconnecting;

/// While it lives, the group's members are still needed, though no link to them may be in use.
class Disconnection {
 public:
  explicit Disconnection(const Group& group)
      : place_(disconnecting->insert(disconnecting->end(), &group)) {}
  Disconnection(const Disconnection&) = delete;
  ~Disconnection() { disconnecting->erase(place_); }

 private:
  std::list<const Group*>::iterator place_;
};

bool overlap(const Group& one, const Group& other) {
  return !one.ranks_within(other).empty();
}

}  // namespace

/// Shared by the communicators that cross a link. Some outlive the link, at MPI_Finalize.
class Link::Use : public Counted {
 public:
  explicit Use(Context id) : id_(id) {}
  ~Use() override {
    if (Link* link = find(id_)) {
      or_fatal([&] { link->begin_farewell(); });
    }
  }

 private:
  Context id_;
};

Link::Link(Context id, const Group& local, Ref<Group> remote, bool tolerant)
    : id_(id),
      origin_(local.session),
      remote_(std::move(remote)),
      members_(both_groups(local, *remote_)),
      tolerant_(tolerant) {
  open_council(council(), members_);
}

Link::~Link() {
  if (on_end) {
    on_end();
  }
}

Link& Link::make(Context id, const Group& local, const Ref<Group>& remote, bool tolerant) {
  return live_links->try_emplace(id, id, local, remote, tolerant).first->second;
}

Link* Link::find(Context id) {
  const auto found = live_links->find(id);
  return found == live_links->end() ? nullptr : &found->second;
}

bool Link::is_crossed_by(const Communicator& communicator) const {
  return overlap(*remote_, communicator.group()) ||
         (communicator.is_inter() && overlap(*remote_, communicator.peer_group()));
}

bool Link::lies_within(const Group& group) const {
  return members_->ranks_outside(group).empty();
}

void Link::use_those_crossed_by(Communicator& communicator) {
  for (auto& [id, link] : *live_links) {
    if (link.in_use_ && link.is_crossed_by(communicator)) {
      link.use_ = link.use_ != nullptr ? link.use_ : new Use(id);
      communicator.links.emplace_back(link.use_);
    }
  }
}

Context Link::council() const {
  return derive_id(id_, "link");
}

void Link::begin_farewell() {
  if (std::exchange(in_use_, false)) {
    close_council(council(), [this](const Ballot& /*decision*/) { end(); });
  }
}

void Link::ratify() {
  if (!tolerant_) {
    return;
  }
  std::optional<bool> stands;
  or_fatal([&] {
    if (may_know_strangers) {
      watch_strangers(*members_, binds);
    }
    vote_unless_vetoed(council(), [&](const Ballot& decision) { stands = decision.flags[0] != 0; });
    wait_until("the other job to agree", [&] { return stands.has_value(); });
  });
  if (!*stands) {
    dissolve();
    fail(MPI_ERR_PROC_ABORTED, "a process has failed while the two groups were being connected");
  }
}

void Link::dissolve() {
  in_use_ = false;
  if (tolerant_) {
    veto(council());
  } else {
    forget_council(council());
  }
  end();
}

void Link::end() {
  if (tolerant_) {
    keep_former_link(council(), members_);
  }
  live_links->erase(Context{id_});
}

void Link::end_unused(const Meeting& members) {
  std::vector<Context> within;
  WireWriter own;
  for (const auto& [id, link] : *live_links) {
    if (link.lies_within(members.group())) {
      within.push_back(id);
      if (link.in_use_) {
        own.value(id);
      }
    }
  }
  Word word{own.take()};
  {
    const Disconnection disconnection(members.group());
    members.gather(word, 0);
    members.broadcast(word, 0);
  }
  const Parcel used = word.take();
  for (WireReader reader(used); !reader.at_end();) {
    std::erase(within, reader.value<Context>());
  }
  wait_until("the other processes to disconnect",
             [&] { return std::none_of(within.begin(), within.end(), find); });
}

void Link::end_all(const Counted* origin) {
  const auto is_own = [&](const auto& entry) { return entry.second.origin_.get() == origin; };
  for (auto next = live_links->begin(); next != live_links->end();) {
    if (auto& entry = *next++; is_own(entry)) {
      entry.second.begin_farewell();
    }
  }
  wait_until("connected jobs to disconnect or finalize",
             [&] { return std::ranges::none_of(*live_links, is_own); });
}

bool Link::any_left() {
  return !live_links->empty();
}

bool Link::binds(weft_process_name name) {
  // One that has rightly gone may be taken for dead then, which only such a job can afford.
  const auto has_it = [&](const Group* group) { return group->contains(name); };
  if (fault_tolerant() && std::ranges::any_of(*disconnecting, has_it)) {
    return true;
  }
  return std::ranges::any_of(*live_links, [&](const auto& entry) {
    return entry.second.in_use_ && entry.second.members_->contains(name);
  });
}

bool Link::reaches(weft_process_name name) {
  const auto has_it = [&](const auto& entry) { return entry.second.members_->contains(name); };
  return std::ranges::any_of(*live_links, has_it) || is_on_former_link(name);
}

}  // namespace weft
