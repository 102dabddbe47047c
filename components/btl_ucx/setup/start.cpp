// Weft's defaults for UCX's variables, and the contexts.
#include "start.hpp"

#include <algorithm>
#include <cstdlib>
#include <weft/error.hpp>

#include "../network/devices.hpp"
#include "../network/watchdog.hpp"
#include "isolation.hpp"
#include "remarks.hpp"
#include "tuning.hpp"

namespace weft::ucx {
namespace {

class Defaults {
 public:
  explicit Defaults(const Site& site) : site_(site) {}

  void add(const char* name, const std::string& value) {
    if (!site_.sets(name)) {
      variables.push_back(fmt::format("{}={}", name, value));
    }
  }

  std::vector<std::string> variables;

 private:
  const Site& site_;
};

Opened summary_of(const std::vector<Resource>& resources) {
  const auto has = [&](Resource::Kind kind) {
    return std::ranges::count(resources, kind, &Resource::kind) != 0;
  };
  return {.tcp = has(Resource::Kind::tcp),
          .rdma = has(Resource::Kind::rdma),
          .shared_memory = has(Resource::Kind::shared_memory)};
}

/// A list of devices for each interface that may lead to another host. Loopback joins the first.
std::vector<std::string> one_interface_each(const std::vector<Resource>& resources) {
  std::vector<std::string> lists;
  bool has_loopback = false;
  for (const Resource& resource : resources) {
    if (resource.device == "lo") {
      has_loopback = true;
    } else if (resource.kind() == Resource::Kind::tcp) {
      lists.push_back(resource.device);
    }
  }
  if (has_loopback && !lists.empty()) {
    lists.front() += ",lo";
  }
  return lists;
}

}  // namespace

Start::Start(const Wishes& wishes, Settings& settings)
    : wishes_(wishes), settings_(settings), site_(wishes.library_folder) {
  load();
  choose_transports_and_devices();
}

void Start::load() {
  Defaults defaults(site_);
  // Left alone, UCX takes five of the program's signals and logs to its standard output.
  defaults.add("UCX_ERROR_SIGNALS", "");
  defaults.add("UCX_DEBUG_SIGNO", "0");
  defaults.add("UCX_LOG_FILE", "stderr");
  defaults.add("UCX_VFS_ENABLE", "n");
  if (rdma_ports().empty()) {
    // UCX patches mmap and its kin for its cache of registered memory, which only adapters need.
    defaults.add("UCX_MEM_EVENTS", "no");
  }
  const bool is_the_programs = is_library_loaded();
  loading_.emplace(defaults.variables);
  settings_.library_folder = load_library(wishes_.library_folder);
  if (settings_.library_folder != wishes_.library_folder) {
    site_ = Site(settings_.library_folder);
  }
  if (!is_the_programs) {
    keep_remarks();
  }
}

void Start::choose_transports_and_devices() {
  const Configuration configuration;
  // What UCX prints is cut at about 128 characters.
  const auto sites = [&](const std::string& name) {
    const char* const value = std::getenv(("UCX_" + name).c_str());
    return value != nullptr ? value : configuration.get(name);
  };
  sites_transports_ = sites("TLS");
  sites_devices_ = sites("NET_DEVICES");

  const bool site_chooses =
      !sites_transports_.empty() && (sites_transports_ != "all" || site_.sets("UCX_TLS"));
  settings_.transports = !wishes_.transports.empty() ? wishes_.transports
                         : site_chooses              ? sites_transports_
                                                     : "^sm";
  if (may_be_isolated()) {
    settings_.transports = without_intrusive_transports(settings_.transports);
  }
  settings_.sites_devices = sites_devices_.empty() ? "all" : sites_devices_;
  settings_.devices = wishes_.devices.choose(all_devices(), settings_.sites_devices);
  settings_.chooses_paths = std::atoi(sites("MAX_EAGER_RAILS").c_str()) <= 1;
}

bool Start::leaves_segments_to_us() const {
  return !site_.sets("UCX_TCP_RX_SEG_SIZE") && !site_.sets("UCX_TCP_TX_SEG_SIZE");
}

bool Start::leaves_keepalive_to_us() const {
  return !site_.sets("UCX_TCP_KEEPIDLE") && !site_.sets("UCX_TCP_KEEPINTVL") &&
         !site_.sets("UCX_TCP_KEEPCNT");
}

/// They work only if UCX would send the longest frame as a short message.
bool Start::wants_own_queues(const Opened& network) const {
  return wishes_.outlives_peers && library_minor_version() < 14 && network.only_tcp() &&
         leaves_segments_to_us() && !site_.sets("UCX_ZCOPY_THRESH") &&
         !site_.sets("UCX_RNDV_THRESH");
}

void Start::expect(const Opened& network) {
  Defaults defaults(site_);
  if (library_minor_version() >= 16) {
    // A bridge may be a host's only way to another.
    defaults.add("UCX_TCP_BRIDGE_ENABLE", "y");
  }
  if (network.rdma && library_minor_version() >= 16) {
    // A long message is a get, which is to have as many adapters as UCX's own rendezvous would.
    defaults.add("UCX_MAX_RMA_RAILS", "2");
  }
  if (network.tcp) {
    // A long message takes a system call for each segment. Both ends must have the same size.
    defaults.add("UCX_TCP_RX_SEG_SIZE", long_segment);
    // Otherwise UCX waits in connect(), for minutes if packets are dropped.
    defaults.add("UCX_TCP_CONN_NB", "y");
  }
  if (network.tcp && wishes_.outlives_peers) {
    // Answering one socket's frame may find another's peer dead, which closes that endpoint. UCX
    // then aborts if it has already fetched an event for it.
    defaults.add("UCX_TCP_MAX_POLL", "1");
  }
  if (network.tcp && leaves_keepalive_to_us()) {
    const Keepalive keepalive(wishes_.timeout);
    defaults.add("UCX_TCP_KEEPIDLE", fmt::format("{}s", keepalive.idle_seconds));
    defaults.add("UCX_TCP_KEEPINTVL", fmt::format("{}s", keepalive.interval_seconds));
  }
  if (network.only_tcp()) {
    if (leaves_segments_to_us()) {
      defaults.add("UCX_TCP_TX_SEG_SIZE", long_segment);
    }
    if ((leaves_segments_to_us() && library_minor_version() >= 16) || wants_own_queues(network)) {
      // UCX sends at once from the caller's memory only at sizes for which it prefers neither.
      defaults.add("UCX_ZCOPY_THRESH", "inf");
      defaults.add("UCX_RNDV_THRESH", "1g");
    }
    // See sockets.cpp.
    defaults.add("UCX_FLUSH_WORKER_EPS", "n");
    // The kernel probes an idle socket, but not while one of UCX's own probes is unanswered on it.
    // One that crosses a goodbye also makes UCX dial a process that has left.
    defaults.add("UCX_KEEPALIVE_INTERVAL", "inf");
  }
  if (network.shared_memory) {
    // Without this, UCX's shared memory serves no endpoint that wants to hear of failures.
    defaults.add("UCX_MM_ERROR_HANDLING", "y");
  }
  opening_.reset();
  opening_.emplace(defaults.variables);
}

Context Start::open_context(const std::string& devices, int ranks) const {
  Configuration configuration;
  if (settings_.transports != sites_transports_) {
    configuration.set("TLS", settings_.transports);
  }
  if (devices != sites_devices_) {
    configuration.set("NET_DEVICES", devices);
  }
  return {configuration, ranks};
}

std::vector<Context> Start::open(int ranks) {
  // A context takes some defaults before it can say what it has opened. If the guess proves wrong,
  // it is opened again.
  const Opened guess{.tcp = true,
                     .rdma = std::ranges::any_of(all_devices(), [](const Device& each) {
                       return each.is_port && each.running;
                     })};
  expect(guess);
  std::vector<Context> contexts;
  contexts.push_back(open_context(settings_.devices, ranks));
  const std::vector<Resource> resources = contexts.front().resources();
  const Opened network = summary_of(resources);
  expect(network);
  settle(settings_, wishes_, network, network.only_tcp() && leaves_segments_to_us());
  settings_.sets_keepalive = leaves_keepalive_to_us();
  // With a GPU's transports, UCX may refuse to send a message as a short one.
  settings_.keeps_own_queues =
      wants_own_queues(network) && std::ranges::all_of(resources, [](const Resource& each) {
        return each.transport == "tcp" || each.transport == "self";
      });

  // A worker may speak from any of its interfaces, and have the peer answer to that one. So each
  // gets its own, unless memory is registered, which is with one context.
  std::vector<std::string> lists = one_interface_each(resources);
  if (lists.size() < 2 || !network.only_tcp() || !settings_.chooses_paths ||
      settings_.remote_access || settings_.keep_registrations ||
      wishes_.rendezvous.value_or(false)) {
    if (network.only_tcp() == guess.only_tcp()) {
      return contexts;
    }
    lists = {settings_.devices};
  }
  contexts.clear();
  for (const std::string& devices : lists) {
    contexts.push_back(open_context(devices, ranks));
  }
  return contexts;
}

}  // namespace weft::ucx
