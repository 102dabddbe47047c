// Each active request is listed once: with the thread that waits or polls for it, or else apart.
#include "p2p/waiting/statements.hpp"

#include <algorithm>

#include "observe/pending_connections.hpp"
#include "p2p/waiting/long_wait.hpp"
#include "p2p/waiting/polls.hpp"
#include "p2p/waiting/records.hpp"

namespace weft {
namespace {

using Activity = ThreadRecord::Activity;

/// A thread in a user's function may be in a second call, which that function has made.
std::vector<ThreadRecord> records_of(const ThreadInCall& thread, Nanoseconds now) {
  std::vector<ThreadRecord> records;
  const CallNotes::Paused& paused = thread.notes.paused;
  if (paused.call != nullptr) {
    records.push_back({.activity = paused.why == Pause::wait     ? Activity::waits
                                   : paused.why == Pause::system ? Activity::works
                                                                 : Activity::runs_users_function,
                       .call = std::string_view(thread.paused_call_name),
                       .id = thread.id});
    if (paused.why != Pause::wait) {
      records.back().nanoseconds = std::max<Nanoseconds>(now - paused.since, 0);
    }
  }
  if (thread.call != nullptr && (paused.call == nullptr || paused.why == Pause::users_function) &&
      thread.call != paused.call) {
    records.push_back({.call = std::string_view(thread.call_name), .id = thread.id});
  }
  return records;
}

/// Adds the calls that no wait or poll has explained. With the gate held, no thread can leave its
/// call, so the object in its notes is alive.
void add_other_calls(std::span<const ThreadInCall> threads, Nanoseconds now, Statement& statement) {
  for (const ThreadInCall& thread : threads) {
    for (ThreadRecord& record : records_of(thread, now)) {
      const auto explains = [&](const ThreadRecord& known) {
        return known.id == record.id && known.call.view() == record.call.view();
      };
      if (record.activity != Activity::runs_users_function &&
          std::ranges::any_of(statement.threads, explains)) {
        continue;
      }
      // A call that only offers its CPU counts as waiting when nothing more can be known.
      record.activity = record.activity == Activity::waits ? Activity::works : record.activity;
      const CallNotes& notes = thread.notes;
      if (notes.object != nullptr && notes.object_call == notes.paused.call &&
          record.call.view() == thread.paused_call_name) {
        record.object = notes.object->record();
      }
      statement.threads.push_back(std::move(record));
    }
  }
}

void add_requests(const std::vector<const Request*>& held, RequestSet& listed,
                  Statement& statement) {
  Folding requests;
  for (const Request* request : held) {
    statement.complete_requests += request->state() == Request::State::complete ? 1 : 0;
    for (const Request* part : active_parts(*request)) {
      if (listed.insert(part).second) {
        requests.add(record_request(*part));
      }
    }
  }
  for (const Request* request : inventory->freed_requests()) {
    for (const Request* part : active_parts(*request)) {
      if (!listed.contains(part)) {
        WaitRecord record = record_request(*part);
        record.freed = true;
        requests.add(record);
      }
    }
  }
  statement.requests = requests.batches();
}

void put_in_order(std::vector<ThreadRecord>& threads) {
  std::ranges::stable_sort(threads, {}, &ThreadRecord::id);
}

}  // namespace

[[gnu::cold]] Statement take_statement(std::span<const ThreadInCall> threads) {
  const Nanoseconds now = monotonic_time();
  const std::vector<const Request*> held = inventory->held_requests();
  Statement statement;
  RequestSet listed;
  LongWait::record_all(now, listed, statement.threads);
  record_polls(held, now, listed, statement.threads);
  add_other_calls(threads, now, statement);
  put_in_order(statement.threads);
  add_requests(held, listed, statement);
  statement.unmatched = record_unmatched();
  Folding locks;
  inventory->add_held_locks(locks);
  statement.locks = locks.batches();
  const std::span<const ConnectionRecord> connections = pending_connections->all();
  statement.pending_connections.assign(connections.begin(), connections.end());
  return statement;
}

[[gnu::cold]] Statement statement_of_calls(std::span<const ThreadInCall> threads) {
  Statement statement{.lists_known = false};
  for (const ThreadInCall& thread : threads) {
    std::ranges::move(records_of(thread, monotonic_time()), std::back_inserter(statement.threads));
  }
  put_in_order(statement.threads);
  return statement;
}

}  // namespace weft
