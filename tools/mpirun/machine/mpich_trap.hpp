// Catching a program that has loaded MPICH itself, whose ranks would each run as a job of one.
// MPICH greets its launcher on the descriptor that PMI_FD names, so every rank gets one.
#pragma once

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <weft/descriptor.hpp>

namespace weft::mpirun {

class MpichTrap {
 public:
  /// Ranks inherit their end, so make it before the ProcessStarter.
  MpichTrap() {
    std::array<int, 2> ends{-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    const Descriptor ours(ends[0]);
    const Descriptor theirs(ends[1]);
    // Both stay clear of the numbers that shell scripts use.
    ours_ = Descriptor(fcntl(ours.get(), F_DUPFD_CLOEXEC, 10));
    theirs_ = Descriptor(fcntl(theirs.get(), F_DUPFD, 10));
  }

  /// Readable once a rank has greeted it.
  int descriptor() const { return ours_.get(); }
  int ranks_end() const { return theirs_.get(); }

 private:
  Descriptor ours_;
  Descriptor theirs_;
};

}  // namespace weft::mpirun
