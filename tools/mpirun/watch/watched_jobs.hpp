// The jobs that a root watches, whether their ranks are on its own node or behind collectors.
#pragma once

#include <string>
#include <vector>

#include "observe/snapshot.hpp"
#include "picture/picture.hpp"

namespace weft::mpirun {

/// A Root calls these from threads of its own, several at once, and never from its owner's loop. So
/// they may wait for other machines, though not for ever.
class WatchedJobs {
 public:
  /// From what is known already, without waiting.
  virtual Census census() = 0;
  /// What the boards hold, of which the ranks notice nothing. Each is read after the call began. A
  /// rank whose node has not answered is left as a default RankSnapshot, which rules out a verdict.
  virtual std::vector<JobSnapshot> snapshot() = 0;
  /// Asks the ranks. Returns within the request's patience, with what it has.
  virtual Picture picture(const PictureRequest& request) = 0;

 protected:
  ~WatchedJobs() = default;
};

}  // namespace weft::mpirun
