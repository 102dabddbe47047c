// Decides which rank speaks of a component's failure.
#include "runtime/peers/opening.hpp"

#include <utility>
#include <weft/naming.hpp>

#include "mca/report.hpp"
#include "runtime/checkers/leak_excuses.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/peers/peer.hpp"
#include "support/immortal.hpp"
#include "system/place.hpp"

namespace weft {
namespace {

/// Where all ranks have it, the first look settles it. No record is kept.
bool lower_rank_has(const ComponentWarning& warning) {
  for (int rank = job().rank() - 1; rank >= 0; --rank) {
    if (job().is_large && !node_if_on_machine(rank)) {
      continue;
    }
    const Record record = Record::decode(fetch_record(rank));
    if (std::ranges::count(record.warnings, stable_hash(warning.subject)) > 0) {
      return true;
    }
  }
  return false;
}

void print_warning(const ComponentWarning& warning) {
  warn(fmt::format("on {}: {}", job().host_name, warning.text));
}

class JobWarnings {
 public:
  void collect() {
    for (ComponentWarning& warning : take_warnings()) {
      if (!ranks_have_met_) {
        held_.push_back(std::move(warning));
      } else if (job().ranks == 1 || launcher::claim_on_machine(warning.subject)) {
        print_warning(warning);
      }
    }
  }

  std::vector<std::uint64_t> held() {
    collect();
    std::vector<std::uint64_t> numbers;
    numbers.reserve(held_.size());
    for (const ComponentWarning& warning : held_) {
      numbers.push_back(stable_hash(warning.subject));
    }
    return numbers;
  }

  void release() {
    ranks_have_met_ = true;
    for (const ComponentWarning& warning : std::exchange(held_, {})) {
      if (!lower_rank_has(warning)) {
        print_warning(warning);
      }
    }
  }

 private:
  std::vector<ComponentWarning> held_;
  bool ranks_have_met_ = false;
};

constinit Immortal<JobWarnings> job_warnings;

}  // namespace

bool open_component(Candidate& candidate) {
  // A library that it starts may drop its tables at exit, while what they point to lives.
  const LeakExcuse excuse;
  const bool open = open_quietly(candidate);
  job_warnings->collect();
  return open;
}

std::vector<std::uint64_t> held_warnings() {
  return job_warnings->held();
}

void release_warnings() {
  job_warnings->release();
}

}  // namespace weft
