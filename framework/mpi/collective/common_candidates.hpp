// Offering a window or a file to a framework's components, in the same order on every rank. One
// that is missing on any rank, or does not open there, is passed over by all.
#pragma once

#include <string>
#include <vector>

#include "mca/framework.hpp"
#include "mpi/communicator/communicator.hpp"

namespace weft {

class CommonCandidates {
 public:
  /// A null communicator stands for this rank alone. With `above`, only the components that follow
  /// that one.
  CommonCandidates(Communicator* communicator, const char* framework,
                   const Candidate* above = nullptr)
      : communicator_(communicator), framework_(framework), above_(above) {}

  /// Collective. The next that is open on every rank, or null. If a rank cannot load the
  /// framework, every rank fails.
  const Candidate* next();
  /// For messages: "; x is not open on every rank" for each that this rank has had to pass over.
  const std::string& passed_over() const { return passed_over_; }

 private:
  const Candidate* first_untried();

  Communicator* communicator_;
  const char* framework_;
  const Candidate* above_;
  /// The ids of their names.
  std::vector<Context> tried_;
  std::string passed_over_;
};

}  // namespace weft
