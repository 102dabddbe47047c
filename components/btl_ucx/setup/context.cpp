// Starting UCX, and reading its descriptions of itself, for which it has no queries.
#include "context.hpp"

#include <algorithm>
#include <cstdio>
#include <sstream>
#include <weft/error.hpp>

namespace weft::ucx {

Resource::Kind Resource::kind() const {
  const auto is_among = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names,
                               [&](const char* name) { return transport.starts_with(name); });
  };
  if (transport == "tcp") {
    return Kind::tcp;
  }
  if (is_among({"posix", "sysv", "xpmem", "cma", "knem"})) {
    return Kind::shared_memory;
  }
  return is_among({"self", "cuda_", "gdr_", "rocm_", "ze_"}) ? Kind::within_process : Kind::rdma;
}

Configuration::Configuration() {
  ucp_config_t* read = nullptr;
  require(ucp.config_read(nullptr, nullptr, &read), "read its UCX_ variables");
  handle_.reset(read);
}

std::string Configuration::get(const std::string& name) const {
  std::istringstream lines(printed(
      [&](FILE* stream) { ucp.config_print(handle(), stream, "", UCS_CONFIG_PRINT_CONFIG); }));
  const std::string start = "UCX_" + name + "=";
  for (std::string line; getline(lines, line);) {
    if (line.starts_with(start)) {
      return line.substr(start.size());
    }
  }
  return {};
}

void Configuration::set(const char* name, const std::string& value) {
  require(ucp.config_modify(handle(), name, value.c_str()),
          fmt::format("take '{}' for UCX_{}", value, name).c_str());
}

Context::Context(const Configuration& configuration, int ranks) {
  const ucp_params_t wanted{
      .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS,
      .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP | UCP_FEATURE_RMA | UCP_FEATURE_AMO32 |
                  UCP_FEATURE_AMO64,
      .estimated_num_eps = static_cast<std::size_t>(ranks)};
  ucp_context_h context = nullptr;
  const ucs_status_t status =
      ucp.init_version(UCP_API_MAJOR, UCP_API_MINOR, &wanted, configuration.handle(), &context);
  if (status != UCS_OK) {
    fail(WEFT_ERR_OTHER,
         "UCX could not start with transports '{}' and devices '{}': {}; 'weft_info --devices' "
         "lists what this machine has",
         configuration.get("TLS"), configuration.get("NET_DEVICES"), ucp.status_string(status));
  }
  handle_.reset(context);
}

// Each is printed as "#  resource 0 :  md 0  dev 0  flags -- tcp/lo".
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
