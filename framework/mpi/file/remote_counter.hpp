// A counter on rank 0 that the other ranks move by active messages. They set nothing up until they
// first do.
#pragma once

#include <weft/services/messages.h>

#include <list>
#include <optional>

#include "mpi/communicator/communicator.hpp"
#include "mpi/datatype/datatype.hpp"

namespace weft {

class RemoteCounter : private weft_listener {
 public:
  /// Every rank makes one, which sends nothing. Rank 0 answers from now on, whether or not it calls
  /// MPI.
  explicit RemoteCounter(const Communicator& of_file);
  RemoteCounter(const RemoteCounter&) = delete;
  ~RemoteCounter();

  /// Returns the value before. Waits, and throws if rank 0 is dead.
  Count advance(Count amount);
  /// On rank 0.
  void set(Count value) { value_ = value; }
  /// From now on rank 0 answers only while it is in MPI.
  void stop_background();

 private:
  void listen();
  void send(int rank, Count number);
  void hear(int source, Count number);

  /// The listener of the file's own is its io's.
  Ref<Communicator> communicator_;
  bool listening_ = false;
  bool holds_background_ = false;
  Count value_ = 0;
  /// Where this rank's threads await their answers, which come in order.
  std::list<std::optional<Count>*> askers_;
};

}  // namespace weft
