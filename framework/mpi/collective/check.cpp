// A checked collective ends only once its comparison has, so no rank goes on past a mistake, and
// none before all have made the call. A blocking one does not even begin before.
#include "mpi/collective/check.hpp"

#include "mpi/base/requests.hpp"
#include "mpi/collective/collective_request.hpp"
#include "mpi/collective/comparison.hpp"
#include "mpi/collective/watched_call.hpp"
#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/diagnosis/holds.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {
namespace {

void add_blocks(std::vector<Buffer>& buffers, const weft_coll_side& side, int blocks) {
  for (int index = 0; index < blocks && (side.blocks != nullptr || side.buffer.type != nullptr);
       ++index) {
    if (const Buffer block(weft_coll_block(&side, index)); block.size() != 0) {
      buffers.push_back(block);
    }
  }
}

Claim claim_of(const Communicator& communicator, const weft_coll_call& call) {
  Claim claim{.operation = fmt::format("{} on {}", current_call, communicator.label())};
  const int written = blocks_written(communicator, call);
  const bool is_overwritten = call.in_place != 0 && (written != 0 || call.kind == WEFT_COLL_EXSCAN);
  add_blocks(claim.sent, call.send, is_overwritten ? 0 : blocks_read(communicator, call));
  add_blocks(claim.received, call.receive, written);
  for (const weft_coll_edge& edge : std::span(call.edges, call.edge_count)) {
    add_blocks(edge.incoming != 0 ? claim.received : claim.sent, {edge.buffer}, 1);
  }
  return claim;
}

/// What a wait for the call amounts to. It is an ordinary one if this rank needs all others anyway,
/// or a root that is held itself if it has come.
Held held_by(const Communicator& communicator, const weft_coll_call& call, const Claim& claim) {
  const auto held_if = [](bool may_end_early) {
    return may_end_early ? Held::collective : Held::nothing;
  };
  switch (call.kind) {
    case WEFT_COLL_BARRIER:
      return Held::nothing;
    case WEFT_COLL_BROADCAST:
    case WEFT_COLL_SCATTER:
    case WEFT_COLL_SCATTERV:
      return held_if(is_root(communicator, call) || claim.received.empty());
    case WEFT_COLL_GATHER:
    case WEFT_COLL_REDUCE:
    case WEFT_COLL_ALLGATHER:
    case WEFT_COLL_ALLTOALL:
    case WEFT_COLL_ALLREDUCE:
      return held_if(claim.received.empty());
    default:
      return Held::collective;
  }
}

std::string others_in_words(const Communicator& communicator, std::string_view call) {
  return fmt::format("the other ranks of {} to call {}", communicator.label(), call);
}

/// A blocking call's waits for its comparison.
class HeldCall final : public Request, public Hold {
 public:
  HeldCall(Communicator& communicator, const weft_coll_call& call, Held held)
      : communicator_(communicator),
        held_(held),
        comparison_(Comparison::of_call(communicator, call)) {
    activate();
  }
  ~HeldCall() override { Comparison::leave(std::move(comparison_)); }

  /// Gives up in silence, since the call itself may well have to wait for the missing ranks.
  void before_call() { await(); }
  /// If it had to, then the comparison is about to end.
  void after_call() {
    constexpr int part_of_patience = 10;
    call_has_ended_ = true;
    patience_.renew(part_of_patience);
    await();
  }

  Held look(const Vigil& vigil) override {
    if (!patience_.is_spent()) {
      return held_;
    }
    if (call_has_ended_) {
      patience_.give_up(vigil, others_in_words(communicator_, vigil.call()));
    }
    let_go();
    return Held::nothing;
  }
  void let_go() override { complete(); }

 private:
  void await() {
    if (comparison_->active()) {
      activate();
      note_collective(communicator_.context());
      const Vigil vigil(*this);
      wait_until(
          "the other ranks", [&] { return !active() || !comparison_->active(); },
          comparison_.get());
    }
  }

  Communicator& communicator_;
  Held held_;
  std::unique_ptr<Comparison> comparison_;
  HoldPatience patience_{Held::collective};
  bool call_has_ended_ = false;
};

class CheckedCollective final : public CollectiveRequest, public Hold {
 public:
  CheckedCollective(Communicator& communicator, const weft_coll_call& call, Holdings holdings,
                    bool restartable)
      : CollectiveRequest(communicator, call, std::move(holdings), restartable),
        communicator_(communicator),
        claim_(claim_of(communicator, call)),
        held_(held_by(communicator, call, claim_)),
        // Ranks may start persistent collectives in different orders.
        context_of_starts_(restartable ? communicator.next_nonblocking_id() : 0) {}
  ~CheckedCollective() override { Comparison::leave(std::move(comparison_)); }

  void start() override { start_beside(Comparison::of_start(communicator_, context_of_starts_)); }

  void start_beside(std::unique_ptr<Comparison> comparison) {
    Comparison::leave(std::exchange(comparison_, std::move(comparison)));
    check_claim(*this, claim_);
    patience_.reset();
    is_running_ = true;
    try {
      is_running_ = start_plan(&end_);
    } catch (const std::exception&) {
      check_free(*this);
      throw;
    }
    activate();
    comparison_->on_end = [this] { end_if_due(); };
    end_if_due();
  }

  Held look(const Vigil& vigil) override {
    if (is_running_) {
      return Held::nothing;
    }
    if (!patience_.is_spent()) {
      return held_;
    }
    patience_.give_up(vigil, others_in_words(communicator_, call_));
    let_go();
    return Held::nothing;
  }
  void let_go() override {
    Comparison::leave(std::move(comparison_));
    end_if_due();
  }

 private:
  struct End : ::weft_completion {
    CheckedCollective* request;
  };

  static void on_end(::weft_completion* self, weft_status status) {
    CheckedCollective& request = *static_cast<End*>(self)->request;
    if (status != WEFT_OK) {
      const Error failure = failure_in_completion(status, request.any_entry());
      request.set_failure(failure.error_class(), failure.what());
    }
    request.note_completion();
    request.is_running_ = false;
    request.end_if_due();
  }

  void end_if_due() {
    const bool given_up = failure() != nullptr && is_setback(failure()->error_class);
    if (active() && !is_running_ &&
        (given_up || !comparison_ || !comparison_->active() || !patience_.is_any())) {
      Comparison::leave(std::move(comparison_));
      complete();
    }
  }

  Communicator& communicator_;
  const char* call_ = current_call;
  Claim claim_;
  Held held_;
  Context context_of_starts_;
  std::unique_ptr<Comparison> comparison_;
  End end_{{on_end}, this};
  /// Whether the component is at work.
  bool is_running_ = false;
  HoldPatience patience_{Held::collective};
};

}  // namespace

void perform_checked(Communicator& communicator, const weft_coll_call& call, Form form) {
  Holdings holdings(communicator, call);
  if (form.mode == Form::blocking) {
    const Claim claim = claim_of(communicator, call);
    check_claim(claim);
    HeldCall held(communicator, call, held_by(communicator, call, claim));
    held.before_call();
    Selection::run(communicator, call);
    held.after_call();
    return;
  }
  Selection::prepare(communicator);
  make_room_for_request();
  auto request = std::make_unique<CheckedCollective>(communicator, call, std::move(holdings),
                                                     form.mode == Form::persistent);
  std::unique_ptr<Comparison> comparison = Comparison::of_call(communicator, call);
  if (form.mode == Form::nonblocking) {
    request->start_beside(std::move(comparison));
  } else {
    Comparison::leave(std::move(comparison));
  }
  *form.request = publish(std::move(request));
}

}  // namespace weft
