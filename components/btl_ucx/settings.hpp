// The component's parameters, and what they mean for UCX's own variables.
#pragma once

#include <weft/component.h>

#include <span>
#include <string>
#include <vector>

namespace weft::ucx {

/// With our header and UCX's, a frame of this payload is still one segment of UCX's TCP.
constexpr std::size_t max_payload = 63 * std::size_t{1024};

struct Settings {
  std::string library_folder;
  std::string transports;  ///< As for UCX_TLS.
  std::string devices;     ///< As for UCX_NET_DEVICES.
  std::size_t eager_limit;
  bool remote_access;
  bool keep_registrations;
  /// NAME=VALUE entries that UCX must find in the environment while it starts.
  std::vector<std::string> variables;
};

std::span<const weft_parameter> parameters();
Settings read_settings();

}  // namespace weft::ucx
