// The limits on new jobs.
#include "admission.hpp"

#include <algorithm>

#include "command/hosts.hpp"
#include "machine/routing.hpp"

namespace weft::mpirun {

void check_descriptors(long ranks, const OutputPlan& output, const ProcessStarter& starter) {
  // Standard output, standard error and the PMIx connection.
  constexpr long descriptors_per_rank = 3;
  constexpr long own_descriptors = 32;
  const long files =
      output.has_files() ? static_cast<long>(files_kept_open(starter.descriptor_limit())) : 0;
  const long needed = ranks * descriptors_per_rank + own_descriptors + files;
  if (static_cast<rlim_t>(needed) > starter.descriptor_limit()) {
    give_up(failed, "{} ranks need {} descriptors, and the limit is {}; raise 'ulimit -Hn'", ranks,
            needed, starter.descriptor_limit());
  }
}

void check_spawnable(const std::vector<Program>& programs) {
  for (const Program& program : programs) {
    if (program.ranks < 1) {
      give_up(failed, "no ranks are asked for '{}'", program.arguments.front());
    }
    const auto is_here = [](const Host& host) { return is_this_machine(host.name); };
    if (!program.hosts.empty() &&
        std::none_of(program.hosts.begin(), program.hosts.end(), is_here)) {
      give_up(failed,
              "cannot run '{}' on {}: this job has only this machine; name the other to mpirun "
              "with --host",
              program.arguments.front(), program.hosts.front().name);
    }
  }
}

}  // namespace weft::mpirun
