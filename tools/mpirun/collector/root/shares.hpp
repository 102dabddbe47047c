// What a root knows of its jobs without asking: each collector's share of a job, as last told.
#pragma once

#include <list>
#include <map>
#include <set>
#include <vector>

#include "collector/root/hub.hpp"

namespace weft::mpirun {

struct SharedJob;

struct Share {
  SharedJob* job = nullptr;
  Hub::Line line = 0;
  std::string host{};
  std::vector<int> ranks{};
  bool is_connected = true;
  /// As in the last NodeState.
  std::uint64_t stillness = 0;
  bool is_over = false;
  /// How many of its own ranks are in the job's `ended` or `dead`, and how much of the first it
  /// has been told.
  std::size_t ended = 0;
  std::size_t told_ended = 0;
  std::vector<RankPicture> last_picture{};
  std::vector<RankProfile> profiles{};

  bool has_ended() const { return ended == ranks.size(); }
  /// Whether more may be heard of its ranks.
  bool is_live() const { return is_connected && !is_over; }
};

struct SharedJob {
  std::uint64_t id = 0;
  std::uint64_t run = 0;
  int number = 1;
  int size = 0;
  std::list<Share> shares{};
  /// Whether each rank is in a share. No rank is in two.
  std::vector<bool> is_shared{};
  int shared_ranks = 0;
  /// Those that have finalized and exited, as the news came.
  std::vector<int> ended{};
  std::set<int> dead{};

  bool is_whole() const { return shared_ranks == size; }
  bool has_ended() const { return std::ssize(ended) + std::ssize(dead) == size; }
};

/// Nothing is ever removed, so pointers stay valid. Both `add` and `update` throw if the message
/// cannot be true.
class Shares {
 public:
  Share& add(Hub::Line line, Hello hello);
  static void update(Share& share, const NodeState& state);

  /// In order of their first collectors' coming.
  std::list<SharedJob>& jobs() { return jobs_; }
  const std::map<Hub::Line, Share*>& by_line() const { return by_line_; }
  /// Whether some job has yet to end, and all ranks of all such jobs were last said to be still.
  bool are_still() const;
  bool any_is_live() const;

 private:
  SharedJob& job_for(const Hello& hello);

  std::list<SharedJob> jobs_;
  std::map<Hub::Line, Share*> by_line_;
  int last_number_ = 0;
};

}  // namespace weft::mpirun
