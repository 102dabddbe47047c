// What a process sets up once, on first use, and slowly: components' files, the topology, the
// network, its own launcher. Threads take turns at it, and the gate stays open to the others.
#pragma once

#include <span>
#include <string_view>

#include "mca/framework.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {

/// Waits for its turn outside the gate. Turns nest. Not for use during progress.
class SetUpTurn {
 public:
  SetUpTurn();
  SetUpTurn(const SetUpTurn&) = delete;
  SetUpTurn& operator=(const SetUpTurn&) = delete;
  ~SetUpTurn();
};

/// Whether any thread has its turn.
bool setting_up();

/// Runs `work` in a turn and outside the gate. Another thread may have done the same work first.
template <class Work>
void set_up_outside(Work work) {
  const Outside outside;
  const SetUpTurn turn;
  work();
}

/// Loads the files of a framework's components, so that `candidates` need not.
void load_framework(std::string_view framework);
/// As `candidates`, but other threads get in while files are loaded.
std::span<Candidate> load_candidates(std::string_view framework);

}  // namespace weft
