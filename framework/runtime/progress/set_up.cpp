// Turns at setting up, and loading components outside the gate.
#include "runtime/progress/set_up.hpp"

#include <atomic>
#include <mutex>

#include "mca/components/selection.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

struct SetUpTurns {
  std::recursive_mutex mutex;
  std::atomic<int> depth = 0;
};
constinit Immortal<SetUpTurns> set_up_turns;

}  // namespace

SetUpTurn::SetUpTurn() {
  if (!set_up_turns->mutex.try_lock()) {
    const Outside outside;
    set_up_turns->mutex.lock();
  }
  ++set_up_turns->depth;
}

SetUpTurn::~SetUpTurn() {
  --set_up_turns->depth;
  set_up_turns->mutex.unlock();
}

bool setting_up() {
  return set_up_turns->depth != 0;
}

// Beside the file system, dlopen waits for any thread that is running a library's constructors, and
// those may call MPI.
void load_framework(std::string_view framework) {
  if (!has_candidates(framework)) {
    set_up_outside([&] { apply_component_list(process_registry(), framework); });
  }
}

std::span<Candidate> load_candidates(std::string_view framework) {
  load_framework(framework);
  return candidates(framework);
}

}  // namespace weft
