// The thread rings this process's doorbell after each job, and a hook calls the completions.
#include "worker.hpp"

#include <pthread.h>
#include <sched.h>

#include <array>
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

/// On the one core of a bound rank, the thread could only take turns with the program. The
/// launcher's CPUs are the job's, whatever has confined it.
void share_launchers_cpus(std::thread& thread) {
  std::array<cpu_set_t, 8> own{};
  std::array<cpu_set_t, 8> launchers{};
  const int launcher = host->peers->job()->launcher_pid;
  if (launcher != 0 && sched_getaffinity(0, sizeof own, own.data()) == 0 &&
      sched_getaffinity(launcher, sizeof launchers, launchers.data()) == 0) {
    CPU_OR_S(sizeof own, own.data(), own.data(), launchers.data());
    pthread_setaffinity_np(thread.native_handle(), sizeof own, own.data());
  }
}

}  // namespace

Worker::Worker()
    : weft_progress_hook{.poll =
                             [](weft_progress_hook* self) {
                               Worker& worker = *static_cast<Worker*>(self);
                               return worker.do_favour() || worker.complete_jobs() ? 1 : 0;
                             },
                         .arm =
                             [](weft_progress_hook* self) {
                               const Worker& worker = *static_cast<Worker*>(self);
                               return worker.any_finished_ || worker.due_favour() != nullptr ? 0
                                                                                             : 1;
                             },
                         .descriptor = -1},
      doorbell_(own_doorbell()) {
  const LibrarySignals signals;
  const RoomyThreads stacks;
  thread_ = std::thread([this] { serve(); });
  pthread_setname_np(thread_.native_handle(), "weft file");
  share_launchers_cpus(thread_);
}

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  news_.notify_one();
  thread_.join();
}

void Worker::add(Work work, Needs needs, weft_completion* completion) {
  std::list<Job> added;
  added.push_back({std::move(work), needs, completion, nullptr});
  if (needs == Needs::services) {
    check(host->progress->hold_background());
  }
  {
    const std::lock_guard lock(mutex_);
    waiting_.splice(waiting_.end(), added);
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
      job.work(*this);
    } catch (const std::exception&) {
      job.failure = std::current_exception();
    }
    lock.lock();
    finished_.splice(finished_.end(), waiting_, waiting_.begin());
    any_finished_ = true;
    weft_ring(host->progress, doorbell_);
  }
}

void Worker::run_steps(const std::function<bool()>& step, bool& news) {
  Favour favour{step, news};
  favour_ = &favour;
  weft_ring(host->progress, doorbell_);
  std::unique_lock lock(mutex_);
  news_.wait(lock, [&] { return favour_ == nullptr; });
  if (favour.failure) {
    std::rethrow_exception(favour.failure);
  }
}

Worker::Favour* Worker::due_favour() const {
  Favour* favour = favour_;
  return favour != nullptr && (!favour->begun || favour->news) ? favour : nullptr;
}

bool Worker::do_favour() {
  Favour* favour = due_favour();
  if (favour == nullptr) {
    return false;
  }
  favour->begun = true;
  favour->news = false;
  try {
    if (!favour->step()) {
      return true;
    }
  } catch (const std::exception&) {
    favour->failure = std::current_exception();
  }
  {
    const std::lock_guard lock(mutex_);
    favour_ = nullptr;
  }
  news_.notify_one();
  return true;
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
    if (job.needs == Needs::services) {
      host->progress->release_background();
    }
    job.completion->done(job.completion, guarded([&] {
                           if (job.failure) {
                             std::rethrow_exception(job.failure);
                           }
                         }));
  }
  return true;
}

}  // namespace weft::posix
