// A file's shared pointer: one counter in a window on rank 0, so that no second file is needed.
#pragma once

#include <mpi.h>

#include <functional>

#include "mpi/communicator/communicator.hpp"
#include "mpi/datatype/datatype.hpp"

namespace weft {

class SharedPointer {
 public:
  /// Collective, like `close`.
  void open(Communicator& communicator);
  void close();

  /// Returns the value before. It needs no other rank to call MPI.
  Count advance(Count amount) { return update(amount, MPI_SUM); }
  /// Collective. Every rank's earlier updates come before it, and later ones after.
  void move_to(const std::function<Count()>& target);

 private:
  Count update(Count operand, MPI_Op operation);

  Communicator* communicator_ = nullptr;
  MPI_Win window_ = MPI_WIN_NULL;
};

}  // namespace weft
