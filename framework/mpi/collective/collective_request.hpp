// The request of a nonblocking or persistent collective.
#pragma once

#include "mca/answers.hpp"
#include "mpi/collective/selection.hpp"
#include "mpi/operation/operation.hpp"
#include "mpi/request/users_functions.hpp"

namespace weft {

/// References to the types and the operation of a call, which the program may free meanwhile.
class Holdings {
 public:
  Holdings(const Communicator& communicator, const weft_coll_call& call)
      : operation_(static_cast<const Operation*>(call.operation)),
        send_type_(static_cast<const Layout*>(call.send.buffer.type)),
        receive_type_(static_cast<const Layout*>(call.receive.buffer.type)) {
    const int blocks =
        call.kind == WEFT_COLL_REDUCE_SCATTER ? communicator.size() : communicator.peer_count();
    for (const weft_coll_side* side : {&call.send, &call.receive}) {
      for (int index = 0; side->blocks != nullptr && index < blocks; ++index) {
        hold(side->blocks[index]);
      }
    }
    for (int index = 0; index < call.edge_count; ++index) {
      hold(call.edges[index].buffer);
    }
  }

 private:
  void hold(const weft_buffer& block) {
    if (block_types_.empty() || block_types_.back().get() != block.type) {
      block_types_.emplace_back(static_cast<const Layout*>(block.type));
    }
  }

  Ref<const Operation> operation_;
  Ref<const Layout> send_type_;
  Ref<const Layout> receive_type_;
  std::vector<Ref<const Layout>> block_types_;
};

class CollectiveRequest : public ComponentRequest {
 public:
  CollectiveRequest(Communicator& communicator, const weft_coll_call& call, Holdings holdings,
                    bool restartable)
      : health_(communicator.health),
        holdings_(std::move(holdings)),
        planned_(Selection::plan(communicator, call, restartable)) {
    persistent = restartable;
    owner = &communicator;
    calls_users_function = call.operation != nullptr && call.operation->user_defined != 0;
    reasons_to_note_waits += calls_users_function ? 1 : 0;
  }
  ~CollectiveRequest() override {
    reasons_to_note_waits -= calls_users_function ? 1 : 0;
    planned_.table->discard(planned_.plan);
  }

  void start() override { start_plan(completion()) ? activate() : complete(); }
  void cancel() override {
    fail(MPI_ERR_REQUEST, "a collective operation cannot be cancelled; wait for it instead");
  }
  std::optional<WaitRecord> record() const override {
    WaitRecord record{{.object = owner->record()}, WaitRecord::Kind::collective};
    record.made_by = std::string_view(made_by_);
    record.nonblocking = true;
    return record;
  }

 protected:
  /// Returns whether the plan is under way, and then `note_completion` must come at its end. A
  /// death or a revocation becomes the request's failure, and any other error is thrown.
  bool start_plan(::weft_completion* end) {
    if (const Failure* cause = health_.interruption(ContextUse::components)) [[unlikely]] {
      set_failure(cause->error_class, cause->reason);
      return false;
    }
    spared_calls_ = health_.begin_started_call();
    try {
      if (call_entry<WEFT_PENDING>(planned_.table->start, planned_.plan, end) == WEFT_PENDING) {
        return true;
      }
    } catch (const Error& error) {
      if (!is_setback(error.error_class())) {
        note_completion();
        throw;
      }
      set_failure(error.error_class(), error.what());
    }
    note_completion();
    return false;
  }
  void note_completion() noexcept final { health_.end_started_call(spared_calls_, failure()); }
  const void* any_entry() const override { return address_of(planned_.table->start); }

 private:
  Health& health_;
  std::uint64_t spared_calls_ = 0;
  Holdings holdings_;
  Selection::Planned planned_;
  const char* made_by_ = current_call;
};

}  // namespace weft
