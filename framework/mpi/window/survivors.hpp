// The ranks of a window in a fault-tolerant job. They have a council, by which the window comes to
// be on all survivors or on none, and ends only when none of them can touch it any more. So the
// osc's communicator, which only a creation that fails can break, is whole for as long as it
// serves.
#pragma once

#include <weft/services/peers.h>

#include <optional>

#include "mpi/agreement/ballot.hpp"
#include "p2p/message/envelope.hpp"

namespace weft {

class Communicator;
class Window;

class Survivors : private weft_failure_watch {
 public:
  /// `parent` is the id of the communicator that the window was made from.
  Survivors(Window& window, Context parent);
  Survivors(const Survivors&) = delete;
  Survivors& operator=(const Survivors&) = delete;
  ~Survivors();

  /// Collective, for a rank that has made the window. Throws unless every rank has.
  void agree_on_creation();
  /// For a rank that has failed to. It does not wait, since some may never have begun.
  static void refuse_creation(Communicator& communicator);

  /// This rank has finished its operations and holds no lock, and will begin nothing more.
  void leave();
  /// Waits until all have left or died. Returns why one has died, or null.
  const std::string* await_leaving();

 private:
  void review();
  const Ballot& await_decision(const char* what);
  const std::string* first_failure(const Ballot& decision) const;

  Window& window_;
  Context parent_;
  bool leaving_ = false;
  std::optional<Ballot> decision_;
};

}  // namespace weft
