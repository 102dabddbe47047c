// The notices by which post, start, complete and wait find each other. They are active messages on
// a communicator of their own, so none waits for a match.
#pragma once

#include <weft/services/messages.h>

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

  /// Makes the connections that `post` or `complete` will need. Those cannot stop half way, as some
  /// ranks would have been told: a failure in them ends the job.
  void connect(const std::vector<int>& ranks) const;

  void post(const std::vector<int>& origins);
  /// If it fails, no post has been used.
  void await_posts(const std::vector<int>& targets);
  void complete(const std::vector<int>& targets);
  /// Whether every origin of the last `post` has completed.
  bool all_completed() const { return open_origins_ == 0; }
  /// Those that have not, in no set order.
  std::vector<int> open_origins() const;

  /// Stops listening. It is part of freeing the window.
  void close();

 private:
  enum class Kind { posted, completed };

  void send(const std::vector<int>& ranks, Kind kind);
  void take(int source, Kind kind);

  Ref<Communicator> communicator_;
  /// Posts that no start has used yet.
  ByRank<int> posts_;
  /// 1 for each origin that has yet to complete.
  ByRank<int> exposures_;
  int open_origins_ = 0;
};

}  // namespace weft
