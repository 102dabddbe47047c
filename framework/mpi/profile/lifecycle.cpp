// Giving the recorder its ledger, and its view of the btls.
#include "mpi/profile/lifecycle.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <weft/plugin.hpp>

#include "mca/profile_settings.hpp"
#include "mca/report.hpp"
#include "mca/settings.hpp"
#include "observe/board.hpp"
#include "p2p/transport/channels.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/profile/recorder.hpp"

namespace weft {
namespace {

void take_census(std::span<Ledger::Transport> transports) {
  auto next = transports.begin();
  for (const std::string_view btl : or_fatal([] { return channels->carriers(); })) {
    if (const Traffic traffic = channels->traffic_over(btl); next != transports.end()) {
      *next++ = {btl, channels->peers_over(btl), traffic.sent_frames, traffic.sent_bytes,
                 channels->detours_over(btl)};
    }
  }
}

/// Ledgers follow the notices, in order of rank. Each rank lengthens the file as far as its own.
Ledger& add_ledger(const Descriptor& file) {
  Notice* notice = rank_board.own_notice();
  if (notice == nullptr) {
    fail(WEFT_ERR_OTHER, "it cannot reach the process that gathers the profile");
  }
  const std::uint64_t size = Ledger::size_for(job().ranks);
  const std::uint64_t offset = (board_size(job().ranks) / size + 1 + job().rank()) * size;
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < offset + size) {
    fail(WEFT_ERR_OTHER, "it needs a file of {} bytes in memory; check 'ulimit -f'", offset + size);
  }
  void* memory = pwrite(file.get(), "", 1, static_cast<off_t>(offset + size - 1)) == 1
                     ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(),
                            static_cast<off_t>(offset))
                     : MAP_FAILED;
  if (memory == MAP_FAILED) {
    fail(WEFT_ERR_OTHER, "it cannot have {} bytes of shared memory: {}", size, system_reason());
  }
  // A script may run one program after another as this rank.
  if (notice->ledger_offset.exchange(offset) != 0) {
    if (job().rank() == 0) {
      warn("the profile starts again with this program; give each program an mpirun of its own");
    }
    madvise(memory, size, MADV_REMOVE);
  }
  return *static_cast<Ledger*>(memory);
}

}  // namespace

void start_profile() {
  const Descriptor file = rank_board.take_file();
  if (!profile_is_wanted()) {
    return;
  }
  try {
    start_recording(add_ledger(file), !text_setting("mpi_trace").empty(), take_census);
  } catch (const Error& error) {
    warn(fmt::format("this rank is left out of the profile: {}", error.what()));
  }
}

}  // namespace weft
