// Setting the launchers' variables and LD_AUDIT, and dropping those of an outer job.
#include "machine/rank_environment.hpp"

#include <unistd.h>

#include <cstdlib>

#include "support/prefix.hpp"
#include "support/text.hpp"
#include "system/abi_names.hpp"
#include "system/rank_variables.hpp"

namespace weft::mpirun {
namespace {

/// Returns whether there was one.
bool remove_redirects(Names& auditors) {
  return std::erase_if(auditors,
                       [](const std::string& path) { return path.ends_with(redirect_ending); }) > 0;
}

void set_redirect(Environment& environment, const std::string& abi) {
  const std::string ours = fmt::format("{}/lib/{}{}", installation_prefix(), abi, redirect_ending);
  // A build with sanitizers has none.
  if (access(ours.c_str(), R_OK) != 0) {
    return;
  }
  Names auditors = list_items(environment["LD_AUDIT"], ':');
  if (const bool chosen_by_user = remove_redirects(auditors); !chosen_by_user || abi != "any") {
    auditors.insert(auditors.begin(), ours);
    environment["LD_AUDIT"] = joined(auditors, ":");
  }
}

}  // namespace

void set_for_other_families(Environment& environment, const RankPlace& place,
                            const std::string& abi) {
  for (const PlaceVariables& names : place_variables) {
    environment[names.rank] = std::to_string(place.rank);
    environment[names.size] = std::to_string(place.size);
    environment[names.local_rank] = std::to_string(place.local_rank);
    environment[names.local_size] = std::to_string(place.local_size);
  }
  environment[node_rank_variable] = std::to_string(place.local_rank);
  if (abi != "none") {
    set_redirect(environment, abi);
    // Open MPI's launcher refuses to start where it sees this, and only the redirect hides it.
    environment[universe_size_variable] = std::to_string(place.universe_size);
  }
}

void leave_outer_job() {
  const Environment own = read_environment(environ);
  if (own.contains(own_pmi_variable) && own.contains("LD_AUDIT")) {
    Names auditors = list_items(own.at("LD_AUDIT"), ':');
    remove_redirects(auditors);
    auditors.empty() ? unsetenv("LD_AUDIT") : setenv("LD_AUDIT", joined(auditors, ":").c_str(), 1);
  }
  for (const auto& [name, value] : own) {
    if (describes_rank(name)) {
      unsetenv(name.c_str());
    }
  }
}

}  // namespace weft::mpirun
