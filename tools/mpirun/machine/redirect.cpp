// Putting the redirect into LD_AUDIT.
#include "machine/redirect.hpp"

#include <unistd.h>

#include "support/prefix.hpp"
#include "support/text.hpp"

namespace weft::mpirun {

void set_redirect(Environment& environment, const std::string& abi) {
  const std::string ours = fmt::format("{}/lib/{}-abi/redirect.so", installation_prefix(), abi);
  // There is none for "none", or in a build with sanitizers.
  if (access(ours.c_str(), R_OK) != 0) {
    return;
  }
  Names auditors = list_items(environment["LD_AUDIT"], ':');
  std::erase(auditors, ours);
  auditors.insert(auditors.begin(), ours);
  environment["LD_AUDIT"] = joined(auditors, ":");
}

}  // namespace weft::mpirun
