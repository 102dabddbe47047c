// The thread that carries out a file's nonblocking accesses, in the order in which they started.
#pragma once

#include <weft/services/progress.h>

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace weft::posix {

class Worker : private weft_progress_hook {
 public:
  Worker();
  Worker(const Worker&) = delete;
  /// No job is left.
  ~Worker();

  /// `work` calls no service. The completion hears what it has thrown.
  void add(std::function<void()> work, weft_completion* completion);

 private:
  struct Job {
    std::function<void()> work;
    weft_completion* completion;
    std::exception_ptr failure;
  };

  void serve();
  bool complete_jobs();

  weft_doorbell* doorbell_;
  /// The jobs whose completions have not been called. The hook is added while there are any.
  std::size_t incomplete_ = 0;

  /// Over the lists and `stopping_`. A job moves between the lists with no allocation.
  std::mutex mutex_;
  std::condition_variable news_;
  std::list<Job> waiting_;
  std::list<Job> finished_;
  bool stopping_ = false;
  /// Spares a turn of progress the mutex.
  std::atomic<bool> any_finished_ = false;
  std::thread thread_;
};

}  // namespace weft::posix
