// The thread rings this process's doorbell after each job, and a hook calls the completions.
#include "worker.hpp"

#include <weft/library_start.hpp>
#include <weft/plugin.hpp>

namespace weft::posix {
namespace {

weft_doorbell* own_doorbell() {
  weft_peer* self = host->peers->find(host->peers->job()->self);
  weft_doorbell* doorbell = nullptr;
  const weft_status status = host->peers->doorbell(self, &doorbell);
  host->peers->release(self);
  check(status);
  return doorbell;
}

}  // namespace

Worker::Worker()
    : weft_progress_hook{.poll =
                             [](weft_progress_hook* self) {
                               return static_cast<Worker*>(self)->complete_jobs() ? 1 : 0;
                             },
                         .arm =
                             [](weft_progress_hook* self) {
                               return static_cast<Worker*>(self)->any_finished_ ? 0 : 1;
                             },
                         .descriptor = -1},
      doorbell_(own_doorbell()) {
  const LibrarySignals signals;
  const RoomyThreads stacks;
  thread_ = std::thread([this] { serve(); });
}

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  news_.notify_one();
  thread_.join();
}

void Worker::add(std::function<void()> work, weft_completion* completion) {
  {
    const std::lock_guard lock(mutex_);
    waiting_.push_back({std::move(work), completion, nullptr});
  }
  news_.notify_one();
  if (incomplete_++ == 0) {
    host->progress->add_hook(this);
  }
}

void Worker::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    news_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    if (stopping_) {
      return;
    }
    Job& job = waiting_.front();
    lock.unlock();
    try {
      job.work();
    } catch (const std::exception&) {
      job.failure = std::current_exception();
    }
    lock.lock();
    finished_.splice(finished_.end(), waiting_, waiting_.begin());
    any_finished_ = true;
    weft_ring(host->progress, doorbell_);
  }
}

bool Worker::complete_jobs() {
  if (!any_finished_) {
    return false;
  }
  std::list<Job> jobs;
  {
    const std::lock_guard lock(mutex_);
    jobs.swap(finished_);
    any_finished_ = false;
  }
  incomplete_ -= jobs.size();
  if (incomplete_ == 0) {
    host->progress->remove_hook(this);
  }
  for (const Job& job : jobs) {
    job.completion->done(job.completion, guarded([&] {
                           if (job.failure) {
                             std::rethrow_exception(job.failure);
                           }
                         }));
  }
  return true;
}

}  // namespace weft::posix
