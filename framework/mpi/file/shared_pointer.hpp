// A file's shared pointer: one counter on rank 0, so that no second file is needed. Ranks that all
// share memory update it in place. Others ask rank 0.
#pragma once

#include <weft/services/memory.h>

#include <functional>
#include <memory>

#include "mpi/file/remote_counter.hpp"

namespace weft {

class SharedPointer {
 public:
  /// Collective.
  void open(Communicator& communicator);
  /// Collective, and no rank leaves it before all have entered.
  void close();
  /// Instead of `close`, without the other ranks.
  void abandon();
  /// The same where a death or a revocation has ended the file's opening, at any point. Other ranks
  /// may have opened it all the same.
  void stand_in(Communicator& communicator);

  /// Returns the value before. It needs no other rank to call MPI.
  Count advance(Count amount);

  /// These two are collective. Every rank's earlier updates come before them, and later ones after.
  void move_to(const std::function<Count()>& target);
  Count settled();
  /// So are these, but the ranks must have met since their last updates.
  void rewind();
  /// Takes room for every rank, and returns where this one's starts.
  Count advance_in_rank_order(Count amount);

 private:
  /// Collective. False if some rank cannot reach the memory.
  bool share_counter();
  void release_counter();
  /// Maps it on first use.
  Count& shared_counter();
  /// On rank 0.
  void set(Count value);

  Communicator* communicator_ = nullptr;
  weft_shared place_{};
  /// There is one of the two. Rank 0 leaves it to the others if it abandons the file.
  Count* shared_counter_ = nullptr;
  std::unique_ptr<RemoteCounter> remote_counter_;
};

}  // namespace weft
