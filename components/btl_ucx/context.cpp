// Starting UCX, and reading its description of itself.
#include "context.hpp"

#include <cstdio>
#include <sstream>
#include <weft/error.hpp>

namespace weft::ucx {

Context::Context(const Settings& settings, int ranks) {
  load_library(settings.library_folder);
  ucp_config_t* config = nullptr;
  require(ucp.config_read(nullptr, nullptr, &config), "read its UCX_ variables");
  const ucp_params_t wanted{
      .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS,
      .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP | UCP_FEATURE_RMA | UCP_FEATURE_AMO32 |
                  UCP_FEATURE_AMO64,
      .estimated_num_eps = static_cast<std::size_t>(ranks)};
  ucp_context_h context = nullptr;
  const ucs_status_t status =
      ucp.init_version(UCP_API_MAJOR, UCP_API_MINOR, &wanted, config, &context);
  ucp.config_release(config);
  if (status != UCS_OK) {
    fail(WEFT_ERR_OTHER,
         "UCX could not start with transports '{}' and devices '{}': {}; 'weft_info --devices' "
         "lists what this machine has",
         settings.transports, settings.devices, ucp.status_string(status));
  }
  handle_.reset(context);
}

// UCP has no query for these. It prints "#  resource 0 :  md 0  dev 0  flags -- tcp/lo" for each.
std::vector<Resource> Context::resources() const {
  std::vector<Resource> found;
  std::istringstream lines(
      printed([&](FILE* stream) { ucp.context_print_info(handle(), stream); }));
  for (std::string line; getline(lines, line);) {
    const std::size_t slash = line.find('/');
    if (line.find(" resource ") != std::string::npos && slash != std::string::npos) {
      const std::size_t start = line.rfind(' ', slash) + 1;
      found.push_back({line.substr(start, slash - start), line.substr(slash + 1)});
    }
  }
  return found;
}

}  // namespace weft::ucx
