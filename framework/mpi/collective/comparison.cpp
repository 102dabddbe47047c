// Who tells whom what. Within a group each rank tells its right neighbour what must be alike, and
// the receiver of each block that may vary; a barrier up and down a tree follows. Between two
// groups every rank tells each of the other group, and then that it has found nothing wrong.
//
// Summaries go when their call is made, and so match in order. Those of the barrier may be taken
// for an earlier call's, which does no harm: their senders have made that one too.
//
// A message that a death or an interruption ends is passed over, and the rest goes on without it.
#include "mpi/collective/comparison.hpp"

#include <map>
#include <unordered_set>
#include <weft/coll/binomial_tree.hpp>

#include "mpi/collective/watched_call.hpp"
#include "mpi/datatype/datatype.hpp"
#include "mpi/request/freed.hpp"
#include "p2p/protocol/receive.hpp"
#include "p2p/protocol/send.hpp"
#include "runtime/launcher/job.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// The communicators that have had a neighbourhood collective.
Immortal<std::unordered_set<Context>> compared_graphs;

bool has_varying_blocks(weft_coll_kind kind) {
  return kind == WEFT_COLL_GATHERV || kind == WEFT_COLL_SCATTERV || kind == WEFT_COLL_ALLGATHERV ||
         kind == WEFT_COLL_ALLTOALLV || kind == WEFT_COLL_REDUCE_SCATTER ||
         kind == WEFT_COLL_NEIGHBORS;
}

/// The block that this rank sends to `other`, or receives from it.
std::optional<weft_buffer> block_with(const Communicator& communicator, const weft_coll_call& call,
                                      bool sending, int other) {
  const weft_coll_side& side = sending ? call.send : call.receive;
  const auto block = [&](bool moves, bool own_for_each) {
    return moves ? std::optional(weft_coll_block(&side, own_for_each ? other : 0)) : std::nullopt;
  };
  const bool at_root = is_root(communicator, call);
  const bool with_root = call.root == other;
  switch (call.kind) {
    case WEFT_COLL_BROADCAST:
      return block(sending ? at_root : with_root, false);
    case WEFT_COLL_REDUCE:
      return block(sending ? with_root : at_root, false);
    case WEFT_COLL_GATHER:
    case WEFT_COLL_GATHERV:
      return block(sending ? with_root : at_root, !sending);
    case WEFT_COLL_SCATTER:
    case WEFT_COLL_SCATTERV:
      return block(sending ? at_root : with_root, sending);
    case WEFT_COLL_ALLGATHER:
    case WEFT_COLL_ALLGATHERV:
      return block(true, !sending);
    case WEFT_COLL_ALLTOALL:
    case WEFT_COLL_ALLTOALLV:
      return block(true, true);
    case WEFT_COLL_REDUCE_SCATTER:
      return block(true, sending);
    default:
      return block(call.kind == WEFT_COLL_ALLREDUCE, false);
  }
}

CallSummary summary_on(const weft_coll_call& call, const std::optional<weft_buffer>& block) {
  return {call, block ? &*block : nullptr};
}

/// Each group of a reduce-scatter cuts the vector in its own way.
weft_buffer whole_vector(const Communicator& communicator, const weft_coll_call& call) {
  weft_buffer whole = call.send.blocks[0];
  for (int rank = 1; rank < communicator.size(); ++rank) {
    whole.count += call.send.blocks[rank].count;
  }
  return whole;
}

/// A job may be connected to one that does not check.
bool all_check(const Communicator& communicator) {
  for (const Group* group : {&communicator.group(), &communicator.peer_group()}) {
    for (int rank = 0; !communicator.links.empty() && rank < group->size(); ++rank) {
      if (!in_own_job(group->name(rank)) && !group->peer(rank).record().checks) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

Comparison::Comparison(Communicator& communicator, Context context)
    : weft_completion{[](weft_completion* self, weft_status /*status*/) {
        or_fatal([&] { static_cast<Comparison*>(self)->count_down(); });
      }},
      communicator_(communicator),
      context_(context_for(context, ContextUse::checks)) {
  owner = &communicator;
  all_check(communicator) ? activate() : complete();
}

std::unique_ptr<Comparison> Comparison::of_call(Communicator& communicator,
                                                const weft_coll_call& call) {
  auto made = std::make_unique<Comparison>(communicator, communicator.context());
  if (made->active()) {
    or_fatal([&] {
      communicator.is_inter() ? made->state_between_groups(call) : made->state_within_group(call);
      made->count_down();
    });
  }
  return made;
}

std::unique_ptr<Comparison> Comparison::of_start(Communicator& communicator, Context context) {
  auto made = std::make_unique<Comparison>(communicator, context);
  if (made->active()) {
    or_fatal([&] { made->count_down(); });
  }
  return made;
}

void Comparison::leave(std::unique_ptr<Comparison> comparison) {
  if (comparison && comparison->active()) {
    comparison->on_end = nullptr;
    or_fatal([&] { let_run(std::move(comparison)); });
  }
}

std::optional<WaitRecord> Comparison::record() const {
  return WaitRecord{{.object = owner->record()}, WaitRecord::Kind::collective};
}

void Comparison::state_within_group(const weft_coll_call& call) {
  const int self = communicator_.rank();
  const int size = communicator_.size();
  const weft_buffer& common =
      call.kind == WEFT_COLL_SCATTER ? call.receive.buffer : call.send.buffer;
  const CallSummary alike(call, has_varying_blocks(call.kind) ? nullptr : &common);
  if (size > 1) {
    tell({(self + 1) % size, false, Relation::alike}, alike);
    expect({(self + size - 1) % size, false, Relation::alike}, alike);
  }
  if (call.kind == WEFT_COLL_NEIGHBORS) {
    if (compared_graphs->insert(communicator_.context()).second) {
      state_graph(call);
    }
    state_edges(call);
  } else if (has_varying_blocks(call.kind)) {
    state_blocks(call);
  } else {
    // All blocks are alike, so this rank's to itself stands for the others.
    compare_summaries(communicator_, summary_on(call, block_with(communicator_, call, false, self)),
                      {self, false, Relation::sent},
                      summary_on(call, block_with(communicator_, call, true, self)));
  }
}

/// A summary goes between any two ranks, since they may disagree on who sends.
void Comparison::state_between_groups(const weft_coll_call& call) {
  const bool scatters = call.kind == WEFT_COLL_REDUCE_SCATTER;
  for (int rank = 0; rank < communicator_.peer_count(); ++rank) {
    const Counterpart other{rank, true, scatters ? Relation::alike : Relation::sent};
    const auto summary = [&](bool sending) {
      return summary_on(call, scatters ? whole_vector(communicator_, call)
                                       : block_with(communicator_, call, sending, rank));
    };
    tell(other, summary(true));
    expect(other, summary(false));
  }
  if (scatters) {
    state_blocks(call);
  }
}

void Comparison::state_blocks(const weft_coll_call& call) {
  for (int rank = 0; rank < communicator_.size(); ++rank) {
    const Counterpart other{rank, false, Relation::sent};
    if (const auto block = block_with(communicator_, call, true, rank)) {
      tell(other, summary_on(call, block));
    }
    if (const auto block = block_with(communicator_, call, false, rank)) {
      expect(other, summary_on(call, block));
    }
  }
}

/// A summary goes between any two ranks, since only one of them may know of an edge.
void Comparison::state_graph(const weft_coll_call& call) {
  std::vector<Count> to(communicator_.size());
  std::vector<Count> from(communicator_.size());
  for (const weft_coll_edge& edge : std::span(call.edges, call.edge_count)) {
    ++(edge.incoming != 0 ? from : to)[edge.rank];
  }
  CallSummary summary(call, nullptr);
  for (int rank = 0; rank < communicator_.size(); ++rank) {
    const Counterpart other{rank, false, Relation::edges};
    summary.items = to[rank];
    tell(other, summary);
    summary.items = from[rank];
    expect(other, summary);
  }
}

void Comparison::state_edges(const weft_coll_call& call) {
  const std::span edges(call.edges, call.edge_count);
  std::map<int, int> from;
  for (const weft_coll_edge& edge : edges) {
    from[edge.rank] += edge.incoming != 0 ? 1 : 0;
  }
  std::map<int, int> so_far;
  for (const weft_coll_edge& edge : edges) {
    Counterpart other{edge.rank, false, Relation::sent};
    if (edge.incoming == 0) {
      tell(other, {call, &edge.buffer});
    } else {
      other.ordinal = from[edge.rank] > 1 ? ++so_far[edge.rank] : 0;
      expect(other, {call, &edge.buffer});
    }
  }
}

Comparison::Tag Comparison::tag_for(const Counterpart& other) {
  return other.remote                        ? remote_tag
         : other.relation == Relation::alike ? alike_tag
         : other.relation == Relation::edges ? edges_tag
                                             : sent_tag;
}

void Comparison::tell(const Counterpart& other, const CallSummary& summary) {
  send(other.peer(communicator_), tag_for(other),
       {&told_.emplace_back(summary), sizeof summary, Datatype::byte()});
}

void Comparison::expect(const Counterpart& other, const CallSummary& own) {
  const auto compare = [](weft_completion* self, weft_status status) {
    const auto& met = *static_cast<Expectation*>(self);
    or_fatal([&] {
      if (!is_setback(status)) {
        compare_summaries(met.comparison->communicator_, met.own, met.other, met.theirs);
      }
      met.comparison->count_down();
    });
  };
  Expectation& added = expected_.emplace_back(Expectation{{compare}, this, other, own, {}});
  receive(other.peer(communicator_), other.rank, tag_for(other),
          {&added.theirs, sizeof added.theirs, Datatype::byte()}, added);
}

void Comparison::send(Peer& to, Tag tag, const Buffer& buffer) {
  std::unique_ptr<Request> request = continue_send(
      Sent::not_at_all, to, {context_, communicator_.rank(), tag}, buffer, &communicator_);
  if (request->active()) {
    ++unfinished_;
    request.release()->detach(this);
  }
}

void Comparison::receive(Peer& from, int rank, Tag tag, const Buffer& buffer,
                         weft_completion& completion) {
  auto request = std::make_unique<PeerReceive>(from, Envelope{context_, rank, tag}, buffer);
  ++unfinished_;
  request->owner = &communicator_;
  request->activate();
  request->start();
  if (request->active()) {
    return request.release()->detach(&completion);
  }
  const Failure* failure = request->failure();
  completion.done(&completion, failure != nullptr ? failure->error_class : WEFT_OK);
}

void Comparison::count_down() {
  while (--unfinished_ == 0) {
    if (stage_ == Stage::last) {
      const std::function<void()> next = std::move(on_end);
      complete();
      return next ? next() : void();
    }
    unfinished_ = 1;
    begin_next_stage();
  }
}

void Comparison::begin_next_stage() {
  const Buffer nothing(nullptr, 0, Datatype::byte());
  const auto hear = [&](int rank, Tag tag) {
    receive(communicator_.peer(rank), rank, tag, nothing, *this);
  };
  const BinomialTree tree(communicator_.size(), communicator_.rank(), 0);
  if (communicator_.is_inter()) {
    stage_ = Stage::last;
    for (int rank = 0; rank < communicator_.peer_count(); ++rank) {
      send(communicator_.peer(rank), ready_tag, nothing);
      hear(rank, ready_tag);
    }
  } else if (stage_ == Stage::summaries) {
    stage_ = Stage::hearing_children;
    tree.for_children([&](int child) { hear(child, ready_tag); });
  } else if (stage_ == Stage::hearing_children) {
    stage_ = Stage::telling_parent;
    if (tree.has_parent()) {
      send(communicator_.peer(tree.parent()), ready_tag, nothing);
      hear(tree.parent(), go_tag);
    }
  } else {
    stage_ = Stage::last;
    tree.for_children([&](int child) { send(communicator_.peer(child), go_tag, nothing); });
  }
}

}  // namespace weft
