// The root as the warden of ranks behind collectors. PRRTE tells a death only to the dead rank's
// own job, not at all of some exits, and takes no account of it in its status, so the root does
// these.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "collector/root/hub.hpp"
#include "watch/fate_book.hpp"

namespace weft::mpirun {

struct WardenPlan {
  /// Prints a line. It is called in a thread of its own if `has_relays` is false.
  std::function<void(std::string)> say;
  /// Whether each rank's status will come to `note_exit`.
  bool has_relays = false;
  /// Has the launcher end all jobs, should any be left after the collectors have killed their
  /// ranks.
  std::function<void()> end_jobs{};
};

/// It lives until the process ends. Any thread may call it, and no call waits.
class RemoteWarden {
 public:
  RemoteWarden(Hub& hub, WardenPlan plan) : hub_(hub), plan_(std::move(plan)) {}

  /// `job_number` is as in a JobPicture.
  void on_hello(Hub::Line line, const Hello& hello, int job_number);
  void on_state(Hub::Line line, const NodeState& state);
  void on_plea(const Plea& plea);
  /// From a relay. `who` is "rank 3", with its job and host.
  void note_exit(weft_process_name process, const std::string& who, int wait_status);
  /// The jobs are being ended, so a death is no news.
  void fall_silent();

  bool has_met_ranks();
  std::size_t deaths();
  /// Once the launcher has ended: the jobs' failure, by what the relays have told. Its text is
  /// empty if a rank has said why.
  std::optional<Failure> judge();
  /// Whether `judge` knows how each rank has ended, so that the launcher's status adds nothing.
  bool has_seen_all_end();

 private:
  using Lock = std::lock_guard<std::mutex>;

  struct Post {
    std::uint64_t job = 0;
    int job_number = 1;
    std::string host{};
  };

  struct Ward {
    std::string who{};
    std::optional<int> wait_status{};
    /// Why it has been killed, as the rest of a sentence.
    std::string cause{};
    bool is_suspect = false;
    bool is_named = false;
  };

  std::string describe(weft_process_name process) const;
  std::optional<Failure> judge_start();
  void watch(weft_process_name process, weft_process_name asker);
  void suspect(weft_process_name process, const Plea& plea);
  void abort(const Plea& plea);
  void end_all(const Plea& plea);
  void kill(weft_process_name process, const std::string& cause, bool even_at_rest);
  /// Returns whether it was news.
  bool spread_death(const Fate& death);
  void note_death(const Fate& death);
  void name_death(weft_process_name process);
  void tell(weft_process_name hearer, const Fate& fate);
  /// Runs `work` under the lock.
  void later(std::chrono::milliseconds delay, std::function<void()> work);

  Hub& hub_;
  const WardenPlan plan_;
  std::mutex mutex_;
  FateBook book_;
  std::map<Hub::Line, Post> posts_;
  std::map<ProcessKey, Hub::Line> lines_;
  std::map<std::uint64_t, std::uint64_t> runs_;  ///< By job.
  std::map<ProcessKey, Ward> wards_;
  /// As the relays' word came.
  std::vector<weft_process_name> exits_;
  std::optional<int> abort_status_;
  bool ends_all_ = false;
  bool is_silent_ = false;
};

}  // namespace weft::mpirun
