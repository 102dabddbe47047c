// How a wait ends: its condition comes true, or the peer that it depends on fails.
#include "p2p/waiting/wait.hpp"

#include <weft/error.hpp>

#include "p2p/waiting/blame.hpp"
#include "p2p/waiting/long_wait.hpp"
#include "runtime/peers/peer.hpp"

namespace weft {
namespace {

constexpr Awaited nothing_named{};

/// What a peer did before it failed still counts, so the condition is asked first.
struct ConditionOrFailure {
  static int over(void* context) {
    auto& self = *static_cast<ConditionOrFailure*>(context);
    self.came_true = self.condition.over(self.condition.context) != 0;
    return self.came_true || self.peer.failure() != nullptr ? 1 : 0;
  }

  const weft_wait& condition;
  const Peer& peer;
  bool came_true = false;
};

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
  if (awaited.peer == nullptr) {
    drive_progress(condition, onlooker);
    return;
  }
  if (profiling) [[unlikely]] {
    note_awaited(awaited.peer->as_record());
  }
  ConditionOrFailure either{condition, *awaited.peer};
  drive_progress({.over = ConditionOrFailure::over, .context = &either}, onlooker);
  if (!either.came_true) {
    throw Error(WEFT_ERR_PROC_ABORTED, *awaited.peer->failure());
  }
}

}  // namespace weft
