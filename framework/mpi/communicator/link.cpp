// The table of links, and the farewell: empty messages up a tree and down again.
#include "mpi/communicator/link.hpp"

#include <algorithm>
#include <map>
#include <weft/coll/binomial_tree.hpp>
#include <weft/plugin.hpp>

#include "mpi/communicator/identifier.hpp"
#include "mpi/communicator/message_services.hpp"
#include "mpi/datatype/datatype.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/progress/progress.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

Immortal<std::map<Context, Link>> live_links;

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

Link::Link(Context id, const Group& local, Ref<Group> remote)
    : weft_completion{[](weft_completion* self, weft_status /*status*/) {
        if (auto* link = static_cast<Link*>(self); --link->unfinished_ == 0) {
          or_fatal([&] { link->advance(); });
        }
      }},
      id_(id),
      origin_(local.session),
      remote_(std::move(remote)),
      members_(make_ref<Communicator>(derive_id(id, "link"), both_groups(local, *remote_))) {}

Link::~Link() {
  if (on_end) {
    on_end();
  }
}

Link& Link::make(Context id, const Group& local, const Ref<Group>& remote) {
  return live_links->try_emplace(id, id, local, remote).first->second;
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
  return members_->group().ranks_outside(group).empty();
}

void Link::use_those_crossed_by(Communicator& communicator) {
  for (auto& [id, link] : *live_links) {
    if (link.stage_ == Stage::in_use && link.is_crossed_by(communicator)) {
      link.use_ = link.use_ != nullptr ? link.use_ : new Use(id);
      communicator.links.emplace_back(link.use_);
    }
  }
}

void Link::begin_farewell() {
  if (stage_ == Stage::in_use) {
    advance();
  }
}

void Link::count(weft_status status) {
  unfinished_ += check(status) == WEFT_PENDING ? 1 : 0;
}

/// Goes through the stages until one has to wait. It may destroy the link.
void Link::advance() {
  const BinomialTree tree(members_->size(), members_->rank(), 0);
  const weft_buffer nothing{nullptr, 0, &Datatype::byte()};
  const auto hear = [&](int rank) {
    count(message_services.receive(members_.get(), rank, 0, &nothing, this, nullptr));
  };
  const auto tell = [&](int rank) {
    count(message_services.send(members_.get(), rank, 0, &nothing, this));
  };
  while (unfinished_ == 0) {
    // Counting the stage itself keeps an early completion from starting the next one.
    ++unfinished_;
    switch (stage_) {
      case Stage::in_use:
        stage_ = Stage::hearing_children;
        tree.for_children(hear);
        break;
      case Stage::hearing_children:
        stage_ = Stage::telling_parent;
        if (tree.has_parent()) {
          hear(tree.parent());
          tell(tree.parent());
        }
        break;
      case Stage::telling_parent:
        stage_ = Stage::telling_children;
        tree.for_children(tell);
        break;
      case Stage::telling_children:
        live_links->erase(Context{id_});
        return;
    }
    --unfinished_;
  }
}

void Link::end_unused(const Meeting& members) {
  std::vector<Context> within;
  WireWriter own;
  for (const auto& [id, link] : *live_links) {
    if (link.lies_within(members.group())) {
      within.push_back(id);
      if (link.stage_ == Stage::in_use) {
        own.value(id);
      }
    }
  }
  Parcel used = own.take();
  members.gather(used, 0);
  members.broadcast(used, 0);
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
  return std::ranges::any_of(*live_links, [&](const auto& entry) {
    return entry.second.stage_ == Stage::in_use && entry.second.members_->group().contains(name);
  });
}

}  // namespace weft
