// How a wait ends: its condition comes true, or what it depends on fails.
#include "p2p/waiting/wait.hpp"

#include <weft/error.hpp>

#include "p2p/waiting/blame.hpp"
#include "p2p/waiting/long_wait.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/peers/peer.hpp"

namespace weft {
namespace {

constexpr Awaited nothing_named{};

const std::string* loss_of(const Awaited& awaited) {
  if (awaited.peer != nullptr) {
    return awaited.peer->failure();
  }
  return fault_tolerant() ? awaited.object->loss_of_member() : nullptr;
}

const Failure* interruption_of(const Awaited& awaited) {
  return awaited.object != nullptr ? awaited.object->interruption(ContextUse::components) : nullptr;
}

/// What a peer did before it failed still counts, so the condition is asked first.
struct ConditionOrFailure {
  static int over(void* context) {
    auto& self = *static_cast<ConditionOrFailure*>(context);
    self.came_true = self.condition.over(self.condition.context) != 0;
    const bool is_hopeless =
        troubled && (interruption_of(self.awaited) != nullptr || loss_of(self.awaited) != nullptr);
    return self.came_true || is_hopeless ? 1 : 0;
  }

  const weft_wait& condition;
  const Awaited& awaited;
  bool came_true = false;
};

[[noreturn]] void fail_wait(const Awaited& awaited) {
  if (const Failure* failure = interruption_of(awaited)) {
    throw Error(failure->error_class, failure->reason);
  }
  const std::string& reason = *loss_of(awaited);
  if (awaited.object != nullptr) {
    awaited.object->note_loss(reason);
  }
  throw Error(WEFT_ERR_PROC_ABORTED, reason);
}

}  // namespace

void wait(const weft_wait& condition, const Request* request) {
  if (profiling && request != nullptr) [[unlikely]] {
    note_awaited(*request);
  }
  LongWait onlooker(condition, request, nothing_named);
  drive_progress(condition, onlooker);
}

void wait(const weft_wait& condition, AwaitedRequests* requests) {
  if (profiling && requests->next != nullptr) [[unlikely]] {
    note_awaited(*requests->next);
  }
  LongWait onlooker(condition, requests->next, nothing_named, requests);
  drive_progress(condition, onlooker);
}

void wait(const weft_wait& condition, const Awaited& awaited) {
  LongWait onlooker(condition, nullptr, awaited);
  if (awaited.peer == nullptr && awaited.object == nullptr) {
    drive_progress(condition, onlooker);
    return;
  }
  if (profiling && awaited.peer != nullptr) [[unlikely]] {
    note_awaited(awaited.peer->as_record());
  }
  ConditionOrFailure either{condition, awaited};
  drive_progress({.over = ConditionOrFailure::over, .context = &either}, onlooker);
  if (!either.came_true) {
    fail_wait(awaited);
  }
}

}  // namespace weft
