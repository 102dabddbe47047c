// Catching a rank that starts another MPI library, in which it would run as a job of one: a library
// that the redirect could not replace, or was told not to. The library itself springs the trap, so
// it does not matter how it was loaded, and a program that never starts it is left alone.
//
// MPICH and its descendants greet their launcher on the descriptor that PMI_FD names. Open MPI is
// told to load the component in open_mpi/, which complains on that same descriptor.
#pragma once

#include <string>
#include <weft/descriptor.hpp>

#include "machine/process.hpp"

namespace weft::mpirun {

class Trap {
 public:
  /// Ranks inherit their end, so make it before the ProcessStarter. `abi` is as given to --abi.
  explicit Trap(std::string abi);

  /// Adds the trap to the whole environment of a rank.
  void set_in(Environment& environment) const;

  /// Readable once a rank has sprung it.
  int descriptor() const { return ours_.get(); }
  /// Then: the message for the user.
  std::string complaint() const;

  /// For a process that is about to become a rank of another launcher, where no mpirun is near.
  /// Sets the trap in its environment, and leaves a process to watch it for as long as it lives.
  /// Should the launcher's daemon die first, the watcher kills the rank and calls `on_orphaned`.
  void set_for_this_process(void (*on_orphaned)());

 private:
  /// Returns whether the rank has outlived its daemon.
  bool watch(pid_t rank, int rank_descriptor, int daemon_descriptor);

  std::string abi_;
  Descriptor ours_;
  Descriptor theirs_;
};

}  // namespace weft::mpirun
