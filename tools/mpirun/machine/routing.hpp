// Follows the plan for output: gives each stream of each rank its label and its file, and keeps
// the list of exit codes.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <chrono>
#include <map>
#include <string>
#include <tuple>

#include "command/output_plan.hpp"
#include "machine/output.hpp"
#include "machine/output_file.hpp"

namespace weft::mpirun {

/// A rank, as labels and file names tell of it.
struct Origin {
  int job = 1;  ///< From 1, in order of starting.
  int rank = 0;
  int job_size = 1;
  std::string host;
  int host_index = 0;
  pid_t pid = 0;
};

/// How many files stay open in a process that may have `limit` descriptors.
constexpr rlim_t files_kept_open(rlim_t limit) {
  return limit / 64;
}

/// Serves one thread, and outlives the Output that its routes are given to.
class Routing {
 public:
  /// Makes the folder that all files share. Throws a Failure if it cannot.
  explicit Routing(const OutputPlan& plan);

  /// For the rank's output, and unless they are merged for its errors. The first call that names a
  /// file makes it. The labels are left out, since they may need the rank's pid.
  std::vector<Route> routes(const Origin& origin);
  Route::Label label(const Origin& origin, int stream) const;

  void note_exit(const Origin& origin, int wait_status);
  /// In Hydra's words. Empty unless the plan asks for them.
  std::string exit_codes() const;

 private:
  using Clock = std::chrono::steady_clock;

  /// The statuses of one job on one host, by rank.
  struct Exits {
    std::string host;
    std::map<int, int> statuses;
  };

  Route route(const Origin& origin, int stream);
  std::string fill_in(const std::string& format, const Origin& origin, int stream) const;

  const OutputPlan plan_;
  const Clock::time_point start_ = Clock::now();
  std::string own_host_;
  std::string name_of_jobs_;
  std::map<std::string, OutputFile> files_;
  std::map<std::tuple<int, int>, Exits> exits_;  ///< By job and host.
};

}  // namespace weft::mpirun
