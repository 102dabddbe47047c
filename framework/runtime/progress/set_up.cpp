// Turns at setting up, and loading components outside the gate.
#include "runtime/progress/set_up.hpp"

#include <atomic>
#include <mutex>

#include "mca/components/selection.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

constinit Immortal<std::recursive_mutex> set_up_mutex;
constinit std::atomic<int> set_up_depth = 0;

}  // namespace

SetUpTurn::SetUpTurn() {
  if (!set_up_mutex->try_lock()) {
    const Outside outside;
    set_up_mutex->lock();
  }
  ++set_up_depth;
}

SetUpTurn::~SetUpTurn() {
  --set_up_depth;
  set_up_mutex->unlock();
}

bool setting_up() {
  return set_up_depth != 0;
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
