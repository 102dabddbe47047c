// Jobs whose ranks are behind collectors. Any thread may call, and several at once.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "collector/root/remote_warden.hpp"
#include "collector/root/shares.hpp"
#include "watch/watched_jobs.hpp"

namespace weft::mpirun {

/// It lives until the process ends.
class RemoteJobs final : public WatchedJobs {
 public:
  using Clock = std::chrono::steady_clock;

  /// As for a Hub.
  RemoteJobs(RootPort port, Descriptor own_collector, WardenPlan plan);

  RemoteWarden& warden() { return warden_; }

  Census census() override;
  /// It is empty, and costs no traffic, unless every node has said that it is still.
  std::vector<JobSnapshot> snapshot() override;
  Picture picture(const PictureRequest& request) override;
  /// Of a node that is over or lost, those that it sent last.
  /// Of every job so far, in order of starting. Empty unless they are profiled.
  std::vector<JobProfile> profiles();

  /// Waits for the first.
  Mishap await_mishap();
  bool has_had_mishap();
  /// Whether no node is live any more, or that comes within the time.
  bool await_all_over(Clock::duration patience);
  /// The same, but it is enough that one node is over with several ranks that have not finalized.
  bool await_killing(Clock::duration patience);
  /// Waits until this process's own node is over. Returns whether it had no mishap.
  bool await_own_node();
  /// Waits while any node is live and answers. With `for_late_ones`, it also waits a little for
  /// collectors that have yet to come.
  void await_other_nodes(bool for_late_ones);

  void release_ranks();
  void dismiss_own_node() { hub_.send(Hub::own_line, Order::dismiss); }
  void condemn();
  /// Has one live node print it.
  void relay(Printout printout);

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Answers = std::map<Share*, Answer>;
  struct Inquiry {
    std::map<Hub::Line, Share*> awaited;
    Answers answers;
  };

  void on_message(Hub::Line line, ToRoot message);
  void on_answer(Share& share, Answer answer);
  void on_close(Hub::Line line);
  /// Asks every live node, and lets go of the lock while it waits.
  Answers ask(Lock& lock, Question question, Clock::duration patience);
  std::optional<Answers> ask_still_nodes(Lock& lock);
  void drop_silent_nodes(Lock& lock);

  std::mutex mutex_;
  std::condition_variable changed_;
  Shares shares_;
  std::map<std::uint64_t, Inquiry> inquiries_;
  std::uint64_t last_question_ = Answer::last_profiles;
  /// Goes up whenever a node comes, goes or changes its state.
  std::uint64_t changes_ = 0;
  /// Snapshots taken since the last change.
  int idle_looks_ = 0;
  std::optional<Mishap> mishap_;
  bool own_node_had_mishap_ = false;
  bool own_node_is_over_ = false;
  bool ranks_are_released_ = false;
  Hub hub_;
  RemoteWarden warden_;
};

}  // namespace weft::mpirun
