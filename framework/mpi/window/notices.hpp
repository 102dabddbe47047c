// The notices by which post, start, complete and wait find each other. They are active messages on
// a communicator of their own, so none waits for a match.
//
// After a death a rank may free the window in place of the call that others wait for. So whoever
// waits for a rank then asks it, once, to say when it does. That comes behind its other notices.
#pragma once

#include <weft/services/messages.h>

#include <string>
#include <vector>
#include <weft/osc/by_rank.hpp>

#include "support/ref.hpp"

namespace weft {

class Communicator;

/// Ranks are those of the window.
class Notices : private weft_listener {
 public:
  /// Collective, though it sends nothing.
  explicit Notices(Communicator& communicator);
  Notices(const Notices&) = delete;
  Notices& operator=(const Notices&) = delete;
  ~Notices();

  /// No notice depends on its health, so a fault-tolerant job's fences may break it.
  Communicator& communicator() const { return *communicator_; }

  /// Makes the connections that `post` or `complete` will need. Those cannot stop half way, as some
  /// ranks would have been told: a failure in them ends the job.
  void connect(const std::vector<int>& ranks) const;

  void post(const std::vector<int>& origins);
  /// It passes over a dead target. If it fails, no post has been used.
  void await_posts(const std::vector<int>& targets);
  /// Tells the living, and then throws if any is dead.
  void complete(const std::vector<int>& targets);
  /// Whether no origin of the last `post` is to be waited for any more.
  bool exposure_is_over() const { return open_origins_ == 0 || all_give_up_; }
  /// Follows that, once. Throws unless they have all completed.
  void require_completions();
  /// Those that may yet complete, in no set order.
  std::vector<int> open_origins() const;

  /// Ranks may give up on the window for this cause. Comes again after each further death. With
  /// `all_give_up`, no rank is waited for from now on.
  void note_trouble(const std::string& cause, bool all_give_up);
  /// This rank will neither post nor complete again.
  void leave();

  /// Stops listening. It is part of freeing the window.
  void close();

 private:
  enum class Kind { posted, completed, question, leaving };
  enum class Presence : std::uint8_t { assumed, questioned, left };

  void send(const std::vector<int>& ranks, Kind kind);
  void take(int source, Kind kind);
  void await_post(int rank);
  void see_completion_off(int rank);
  void question(int rank);
  /// Why the rank will send no more notices, or an empty string.
  std::string absence_of(int rank);
  void write_off_absent_origins();

  Ref<Communicator> communicator_;
  /// Posts that no start has used yet.
  ByRank<int> posts_;
  /// The completions that each origin owes, and their sum.
  ByRank<int> exposures_;
  int open_origins_ = 0;

  /// The strings are empty until there is trouble, and until an origin is written off.
  std::string trouble_;
  std::string missed_completion_;
  bool all_give_up_ = false;
  bool leaving_ = false;
  ByRank<Presence> presences_;
  std::vector<int> questioners_;
};

}  // namespace weft
