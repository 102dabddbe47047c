// A rank's dealings with its warden: pleas go out, and fates come in on another thread. They travel
// through PMIx under mpirun, and through this node's collector under another launcher.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "runtime/launcher/fates.hpp"

namespace weft::launcher {

/// Does not wait. Returns false if there is no warden.
bool plead(Plea plea);
/// In a job that outlives deaths, asks for those so far. Later ones come unasked. It is needed
/// again after each new connection to mpirun.
void listen_for_deaths();

struct Tidings {
  Fate fate;
  /// If not, it is PRRTE's word, of which the warden may know nothing.
  bool is_from_warden = true;
};

/// Any thread may call these.
void hear(Tidings tidings);
void hear_warden(std::span<const std::byte> fates);
/// From now on they ring this process's doorbell.
void wake_for_tidings();

/// Whether `take_tidings` has any.
inline constinit std::atomic<bool> tidings_await = false;
std::vector<Tidings> take_tidings();
/// The processes whose deaths have been told so far. It needs no gate.
std::vector<weft_process_name> known_deaths();
/// For a process that has just turned out to be out of reach: whether it has died. The word of that
/// may be on its way, so the answer for a living one takes some seconds. The tidings stay.
bool confirm_death(weft_process_name process);
/// The same for whether it has finalized and exited.
bool confirm_end(weft_process_name process);
/// That is, of one in this job. It needs no gate.
bool prrte_has_told_of_death();

}  // namespace weft::launcher
