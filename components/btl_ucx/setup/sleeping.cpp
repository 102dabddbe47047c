// UCX's descriptor fails a sleeper in two ways. It stays silent for a transport without events,
// such as EFA's `srd`, which `ucp_worker_arm` passes over. And it stays readable, or the worker
// stays busy, while a send waits for a peer that is not in MPI: on TCP that is every first contact.
#include "sleeping.hpp"

#include <poll.h>

#include <algorithm>
#include <array>
#include <utility>
#include <weft/plugin.hpp>

namespace weft::ucx {
namespace {

/// These have events, or else need no progress or carry only a GPU's memory.
bool lets_us_sleep(const std::string& transport) {
  static constexpr std::array known{"tcp",   "rc_", "dc_",  "ud_",  "gga_",  "posix", "sysv",
                                    "xpmem", "cma", "knem", "self", "cuda_", "gdr_",  "rocm_"};
  return std::ranges::any_of(known, [&](const char* name) { return transport.starts_with(name); });
}

}  // namespace

Sleeping::Sleeping(const Workers& workers) : workers_(workers) {
  for (const Resource& resource : workers.all().front().resources()) {
    if (!lets_us_sleep(resource.transport)) {
      silent_transport_ = resource.transport;
    }
  }
}

bool Sleeping::descriptor_is_readable() const {
  pollfd watched{workers_.descriptor(), POLLIN, 0};
  return poll(&watched, 1, 0) > 0;
}

bool Sleeping::arm(bool polling) {
  const bool armed = workers_.arm();
  bool stuck = false;
  if (std::exchange(eventful_, false)) {
    nap_ = first_nap;
    if (!armed) {
      return false;
    }
  } else {
    // Progress has found nothing since the last time, so it is unlikely to now.
    stuck = !armed || descriptor_is_readable();
  }
  if (stuck || polling || !silent_transport_.empty()) {
    host->progress->sleep_briefly(nap_);
    nap_ = std::min(2 * nap_, silent_transport_.empty() ? longest_nap_for_peer : longest_nap);
  } else {
    nap_ = first_nap;
  }
  return true;
}

}  // namespace weft::ucx
