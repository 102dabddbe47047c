// The component's parameters, and what follows from them once UCX has said what it has opened.
#pragma once

#include <weft/component.h>

#include <chrono>
#include <optional>
#include <span>
#include <string>

#include "../network/devices.hpp"

namespace weft::ucx {

/// The parameters. What is empty or zero is left to the site or to the kind of network.
struct Wishes {
  std::string library_folder;
  std::string transports;
  DeviceLists devices;
  std::chrono::seconds timeout;
  std::optional<bool> rendezvous;
  std::optional<bool> remote_access;
  std::optional<bool> keep_registrations;
  bool outlives_peers = false;
};

/// The kinds of transport that UCX has opened.
struct Opened {
  bool tcp = false;
  bool rdma = false;
  bool shared_memory = false;

  bool only_tcp() const { return tcp && !rdma && !shared_memory; }
};

struct Settings {
  std::string library_folder;  ///< Where UCX was found.
  std::string transports;      ///< As for UCX_TLS.
  std::string devices;         ///< As for UCX_NET_DEVICES.
  std::string sites_devices;   ///< What that would be without Weft's parameters.
  bool chooses_paths;          ///< Not if the site has UCX spread messages over several.
  bool sets_keepalive;
  std::chrono::seconds timeout;
  Opened opened;
  bool only_tcp;
  bool long_segments;     ///< Whether both of TCP's segments are `long_segment`.
  bool keeps_own_queues;  ///< See own_queue.cpp.
  bool remote_access;
  bool emulation_is_wanted;  ///< Whether a parameter asks for puts or gets even over TCP.
  bool keep_registrations;
};

std::span<const weft_parameter> parameters();
/// `speaks` is for the one process of a job that warns of what is ignored.
Wishes read_wishes(bool speaks);
/// Fills in `timeout` and what follows it.
void settle(Settings& settings, const Wishes& wishes, Opened opened, bool has_long_segments);

}  // namespace weft::ucx
