// A file's shared pointer: one counter on rank 0, so that no second file is needed. Ranks that all
// share memory update it in place, and others through a window, which is slower to make.
#pragma once

#include <mpi.h>
#include <weft/services/memory.h>

#include <functional>

#include "mpi/communicator/communicator.hpp"
#include "mpi/datatype/datatype.hpp"

namespace weft {

class SharedPointer {
 public:
  /// Collective.
  void open(Communicator& communicator);
  /// Collective, and no rank leaves it before all have entered.
  void close();
  /// Instead of `close`, without the other ranks.
  void abandon();

  /// Returns the value before. It needs no other rank to call MPI.
  Count advance(Count amount);
  /// Collective. Every rank's earlier updates come before it, and later ones after.
  void move_to(const std::function<Count()>& target);

 private:
  /// Collective. False if some rank cannot reach the memory.
  bool share_counter();
  void release_counter();
  /// Maps it on first use.
  Count& shared_counter();
  Count update_window(Count operand, MPI_Op operation);

  Communicator* communicator_ = nullptr;
  weft_shared place_{};
  /// Rank 0 owns it, and leaves it to the others if it abandons the file.
  Count* counter_ = nullptr;
  MPI_Win window_ = MPI_WIN_NULL;
};

}  // namespace weft
