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

#include "carrier.hpp"

namespace weft::posix {

class Worker final : private weft_progress_hook, private Carrier {
 public:
  using Work = std::function<void(Carrier&)>;
  /// Whether a job calls services. They are called for it by a hook, which the library's progress
  /// thread then runs while the program computes.
  enum class Needs { system, services };

  Worker();
  Worker(const Worker&) = delete;
  /// No job is left.
  ~Worker();

  /// The completion hears what `work` has thrown. If this throws, there is no job.
  void add(Work work, Needs needs, weft_completion* completion);

 private:
  struct Job {
    Work work;
    Needs needs;
    weft_completion* completion;
    std::exception_ptr failure;
  };
  /// A step that the thread waits for the hook to finish.
  struct Favour {
    const std::function<bool()>& step;
    bool& news;
    bool begun = false;
    std::exception_ptr failure;
  };

  void run_system_calls(const std::function<void()>& work) override { work(); }
  void run_steps(const std::function<bool()>& step, bool& news) override;
  void serve();

  /// These are the hook's.
  Favour* due_favour() const;
  bool do_favour();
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
  /// These spare a turn of progress the mutex.
  std::atomic<bool> any_finished_ = false;
  std::atomic<Favour*> favour_ = nullptr;
  std::thread thread_;
};

}  // namespace weft::posix
