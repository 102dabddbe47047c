// The record of a thread's wait: what it is for, seen in the light of the notes of its call.
#include "observe/folding.hpp"
#include "p2p/waiting/directory.hpp"
#include "p2p/waiting/long_wait.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {

[[gnu::cold]] void LongWait::record_all(Nanoseconds now, RequestSet& listed,
                                        std::vector<ThreadRecord>& threads) {
  for (const LongWait* each = newest; each != nullptr; each = each->older_) {
    threads.push_back(each->record(now, listed));
  }
}

[[gnu::cold]] ThreadRecord LongWait::record(Nanoseconds now, RequestSet& listed) const {
  std::vector<const Request*> parts;
  for (const Request* request : requests_ != nullptr ? requests_->all() : std::vector{request_}) {
    if (request != nullptr) {
      std::ranges::copy(active_parts(*request), std::back_inserter(parts));
    }
  }
  Folding awaited;
  for (const Request* part : parts) {
    listed.insert(part);
    awaited.add(with_notes(record_request(*part)));
  }
  const std::vector<WaitRecord> named =
      awaited_.records != nullptr ? awaited_.records(*awaited_.object) : std::vector<WaitRecord>();
  for (const WaitRecord& record : named) {
    awaited.add(record);
  }
  if (parts.empty() && named.empty()) {
    awaited.add(
        with_notes(request_ != nullptr ? record_request(*request_) : record_condition(awaited_)));
  }
  const Nanoseconds since = since_ != 0                                     ? since_
                            : requests_ != nullptr && requests_->since != 0 ? requests_->since
                                                                            : now;
  ThreadRecord thread{.activity = ThreadRecord::Activity::waits,
                      .call = std::string_view(call_),
                      .awaited = awaited.batches(),
                      .any_suffices = requests_ != nullptr && request_ == nullptr,
                      .nanoseconds = now - since,
                      .id = thread_};
  if (parts.size() <= 1) {
    thread.object = thread.awaited.kept.front().object;
  }
  return thread;
}

[[gnu::cold]] WaitRecord LongWait::with_notes(WaitRecord record) const {
  using Kind = WaitRecord::Kind;
  if (record.kind != Kind::condition && record.kind != Kind::collective) {
    return record;
  }
  if (record.kind == Kind::condition && record.what.view().empty()) {
    record.what = std::string_view(condition_.what != nullptr ? condition_.what : "something");
  }
  if (notes_.object != nullptr && notes_.object_call == call_) {
    record.object = notes_.object->record();
    if (notes_.object_rank != ProcessRecord::nobody) {
      record.peer = notes_.object_rank == ProcessRecord::anybody
                        ? ProcessRecord{ProcessRecord::anybody}
                        : notes_.object->record_of_source(notes_.object_rank);
    }
    record.exclusive = notes_.concern == Concern::exclusive_lock;
    record.kind = notes_.concern == Concern::own_work    ? record.kind
                  : notes_.concern == Concern::all_ranks ? Kind::collective
                                                         : Kind::lock;
  } else if (const Owner* communicator = notes_.collective_call == call_
                                             ? context_directory->find(notes_.collective_context)
                                             : nullptr) {
    record.kind = Kind::collective;
    record.object = communicator->record();
  }
  record.needs_whole_job = notes_.finalizing_call == call_ ||
                           (record.kind == Kind::collective && record.object.ranks == job().ranks);
  return record;
}

}  // namespace weft
