// From the addresses of a thread's calls to the frames that a user wants to see.
#pragma once

#include <map>
#include <vector>

#include "stacks/unwinding.hpp"
#include "symbols/symbols.hpp"

namespace weft::ps {

/// It reads each file once, and names each address once, however many ranks have them.
class FrameNamer {
 public:
  /// From the innermost. An MPI call is one frame, and so is a stretch of Python's interpreter.
  std::vector<mpirun::CallSite> frames_of(const Unwound& unwound);

 private:
  struct File {
    explicit File(const std::string& path) : symbols(path) {}

    mpirun::Symbols symbols;
    std::map<std::uint64_t, std::vector<mpirun::CallSite>> known;
  };

  std::vector<mpirun::CallSite> sites_at(const Address& address);
  std::string mpi_call_at(const Address& address);

  /// By device and inode.
  std::map<std::pair<std::uint64_t, std::uint64_t>, File> files_;
};

}  // namespace weft::ps
