// The sizes for each kind of network, and finding an endpoint's kind.
#include "tuning.hpp"

#include <weft/services/parameters.h>

#include <sstream>
#include <weft/plugin.hpp>

namespace weft::ucx {
namespace {

constexpr std::size_t kibibyte = 1024;

Tuning with_parameters(Tuning tuning) {
  if (const auto limit = host->parameters->integer("btl_ucx_eager_limit"); limit != 0) {
    tuning.eager_limit = limit;
  }
  const std::string_view rendezvous = host->parameters->text("btl_ucx_rendezvous");
  if (rendezvous != "auto") {
    tuning.rendezvous = rendezvous == "always";
  }
  return tuning;
}

}  // namespace

// A segment of UCX's rc and dc has 8,256 bytes, which leaves 8 KiB beside the headers.
Tuning rdma_tuning() {
  return with_parameters({.eager_limit = 16 * kibibyte,
                          .fragment_size = 8 * kibibyte,
                          .bundle_size = 8 * kibibyte,
                          .segment_size = 8 * kibibyte,
                          .rendezvous = true});
}

// UCX writes a fragment to the socket from where it lies, and only emulates a get. A plain fragment
// is one segment of the receiver's as that comes. A long one stays in the receiver's cache until it
// is copied out, and falls just short of filling the kernel's last packet of 64 KiB: a packet for a
// few more bytes would cost a sixth of the speed.
Tuning tcp_tuning(bool has_long_segments) {
  constexpr Tuning plain{.eager_limit = 63 * kibibyte,
                         .fragment_size = 63 * kibibyte,
                         .bundle_size = 32 * kibibyte,
                         .segment_size = 8000,
                         .rendezvous = false};
  constexpr Tuning longer{.eager_limit = 256 * kibibyte,
                          .fragment_size = longest_fragment,
                          .bundle_size = 32 * kibibyte,
                          .segment_size = longest_fragment,
                          .rendezvous = false};
  return with_parameters(has_long_segments ? longer : plain);
}

// UCX 1.13 has no query for this. It prints "lane[0]:  1:tcp/lo.0 md[1] -> ... am am_bw#0".
bool sends_by_tcp(ucp_ep_h endpoint) {
  std::istringstream lines(printed([&](FILE* stream) { ucp.ep_print_info(endpoint, stream); }));
  for (std::string line; getline(lines, line);) {
    if (const std::size_t lane = line.find(":tcp/");
        lane != std::string::npos && line.find(" am", lane) != std::string::npos) {
      return true;
    }
  }
  return false;
}

}  // namespace weft::ucx
