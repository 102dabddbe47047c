// Lets one thread tell the launcher, or print and exit where there is none.
#include "runtime/launcher/fatal.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <vector>

#include "mca/report_services.hpp"
#include "runtime/collector/collector.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "runtime/launcher/launcher.hpp"
#include "support/spare_memory.hpp"

namespace weft {
namespace {

/// Saves what the program has printed, unless another thread is stuck while holding the stream.
void flush_if_free(std::FILE* stream) {
  if (ftrylockfile(stream) == 0) {
    std::fflush(stream);
    funlockfile(stream);
  }
}

/// mpirun adds the job itself.
std::string with_origin(std::string_view text) {
  return launcher::is_prrte() ? fmt::format("weft: {}: {}", launcher::rank_and_job(), text)
                              : labelled(text);
}

}  // namespace

void fatal(int status, std::string_view text) {
  std::vector<weft_process_name> processes;
  for (int rank = 0; fails_alone && rank < job().ranks; ++rank) {
    processes.push_back({job().self.job, static_cast<std::uint64_t>(rank)});
  }
  fatal_for(processes, status, text);
}

void fatal_for(std::span<const weft_process_name> processes, int status, std::string_view text) {
  static constinit std::atomic<pid_t> ending_thread = 0;
  pid_t first = 0;
  const bool is_first = ending_thread.compare_exchange_strong(first, gettid());
  while (!is_first && first != gettid()) {
    pause();
  }
  release_spare_memory();
  flush_if_free(stdout);
  flush_if_free(stderr);
  // After a deadlock the root has said why.
  const std::string line = text.empty() ? "" : with_origin(text);
  if (is_first && launcher::connected()) {
    if (!processes.empty()) {
      launcher::end_processes({processes.begin(), processes.end()}, status, line.c_str());
    }
    launcher::end_job(status, line.c_str());
  }
  if (!line.empty()) {
    print_line(line);
  }
  collector::announce(collector::Word::failing);
  _exit(exit_status_for(status));
}

constinit const weft_report_services report_services = report_services_with(
    [](weft_status status, const char* reason) { fatal(status > 0 ? status : 1, reason); });

}  // namespace weft
