// Declaring the parameters, and merging them with the UCX variables that the user has set.
#include "settings.hpp"

#include <weft/services/parameters.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <weft/plugin.hpp>

#include "devices.hpp"
#include "isolation.hpp"
#include "tuning.hpp"

namespace weft::ucx {
namespace {

constexpr std::array declared = std::to_array<weft_parameter>({
    {.name = "transports",
     .type = WEFT_PARAMETER_TEXT,
     .level = 2,
     .default_value = "",
     .help = "UCX's transports, as for UCX_TLS, which this overrides: rc, dc, ud, tcp... With "
             "neither set, all but shared memory."},
    {.name = "devices",
     .type = WEFT_PARAMETER_TEXT,
     .level = 1,
     .default_value = "",
     .help = "The interfaces (eth0), adapters (mlx5_0, mlx5_0:1) or IPv4 subnets (10.1.0.0/16) to "
             "use, separated by commas. Overrides UCX_NET_DEVICES. With neither set, all.",
     .synonyms = "btl_tcp_if_include"},
    {.name = "excluded_devices",
     .type = WEFT_PARAMETER_TEXT,
     .level = 1,
     .default_value = "",
     .help = "Devices to leave alone, written as for btl_ucx_devices.",
     .synonyms = "btl_tcp_if_exclude"},
    {.name = "library_dir",
     .type = WEFT_PARAMETER_TEXT,
     .level = 3,
     .default_value = WEFT_UCX_LIBRARY_DIR,
     .help = "The folder that holds UCX's libraries; empty to search as the system does."},
    {.name = "eager_limit",
     .type = WEFT_PARAMETER_INTEGER,
     .level = 4,
     .default_value = "0",
     .help = "The longest message that is sent without waiting for its receive; 0 for 16k with "
             "RDMA adapters and 256k with TCP alone.",
     .minimum = 0,
     .maximum = longest_fragment},
    {.name = "remote_access",
     .type = WEFT_PARAMETER_CHOICE,
     .level = 5,
     .default_value = "auto",
     .help = "Whether one-sided calls use UCX's put, get and atomics, or only messages. 'auto' "
             "uses them with RDMA adapters; over TCP they are emulated, and slower than messages.",
     .choices = "auto,always,never"},
    {.name = "rendezvous",
     .type = WEFT_PARAMETER_CHOICE,
     .level = 5,
     .default_value = "auto",
     .help = "Whether the receiver of a long message gets it from the sender's memory, or it "
             "travels in frames. 'auto' gets it except over TCP, where UCX only emulates that.",
     .choices = "auto,always,never"},
    {.name = "keep_registrations",
     .type = WEFT_PARAMETER_CHOICE,
     .level = 5,
     .default_value = "auto",
     .help = "Whether memory from MPI_Alloc_mem, windows and the buffers of persistent requests "
             "stay registered from one transfer to the next. 'auto' keeps them with RDMA adapters.",
     .choices = "auto,always,never"},
});

std::string parameter(const char* name) {
  return host->parameters->text(name);
}

/// `preferred` unless it is empty, then the user's variable, then `otherwise`.
std::string first_of(const std::string& preferred, const char* variable, const char* otherwise) {
  const char* const value = std::getenv(variable);
  if (!preferred.empty()) {
    return preferred;
  }
  return value != nullptr && *value != '\0' ? value : otherwise;
}

bool lists_any(const std::string& list, std::initializer_list<std::string_view> prefixes) {
  const std::vector<std::string> items = list_items(list);
  return !list.starts_with('^') &&
         std::find_first_of(items.begin(), items.end(), prefixes.begin(), prefixes.end(),
                            [](const std::string& item, std::string_view prefix) {
                              return item.starts_with(prefix);
                            }) != items.end();
}

std::string chosen_transports() {
  std::string wanted = parameter("btl_ucx_transports");
  const std::string btls = parameter("btl");
  if (wanted.empty() && lists_any(btls, {"tcp"}) && !lists_any(btls, {"ucx"})) {
    wanted = "tcp";
  }
  return first_of(wanted, "UCX_TLS", "^sm");
}

std::string chosen_devices() {
  const std::string included = parameter("btl_ucx_devices");
  const std::string excluded = parameter("btl_ucx_excluded_devices");
  const std::string wanted = first_of(included, "UCX_NET_DEVICES", "all");
  // A list that the user gave to UCX is for UCX to read.
  return included.empty() && excluded.empty() ? wanted : choose_devices(wanted, excluded);
}

/// Whether the settings leave UCX an InfiniBand or RoCE port.
bool uses_rdma(const Settings& settings) {
  const std::vector<std::string> ports = rdma_ports();
  return (settings.transports.starts_with('^') ||
          lists_any(settings.transports, {"all", "ib", "rc", "dc", "ud"})) &&
         std::any_of(ports.begin(), ports.end(), [&](const std::string& port) {
           return lists_any(settings.devices, {"all", port});
         });
}

/// Whether the settings leave UCX a network interface for TCP.
bool uses_tcp(const Settings& settings) {
  const std::vector<std::string> ports = rdma_ports();
  const std::vector<std::string> devices = list_items(settings.devices);
  return (settings.transports == "^sm" || lists_any(settings.transports, {"all", "tcp"})) &&
         std::any_of(devices.begin(), devices.end(), [&](const std::string& device) {
           return std::find(ports.begin(), ports.end(), device) == ports.end();
         });
}

bool uses_shared_memory(const Settings& settings) {
  return lists_any(settings.transports, {"sm", "shm", "mm", "posix", "sysv"});
}

bool has_long_segments(const Settings& settings) {
  return settings.only_tcp && std::getenv("UCX_TCP_RX_SEG_SIZE") == nullptr &&
         std::getenv("UCX_TCP_TX_SEG_SIZE") == nullptr;
}

std::vector<std::string> variables_for(const Settings& settings, bool rdma) {
  std::vector<std::string> variables = {"UCX_NET_DEVICES=" + settings.devices};
  const auto unless_set = [&](const char* name, const char* value) {
    if (std::getenv(name) == nullptr) {
      variables.push_back(fmt::format("{}={}", name, value));
    }
  };
  // Left alone, UCX takes five of the program's signals and logs to its standard output.
  unless_set("UCX_ERROR_SIGNALS", "");
  unless_set("UCX_DEBUG_SIGNO", "0");
  unless_set("UCX_LOG_FILE", "stderr");
  unless_set("UCX_VFS_ENABLE", "n");
  if (!rdma) {
    // UCX patches mmap and its kin for the sake of its cache of registered memory.
    unless_set("UCX_MEM_EVENTS", "no");
  }
  if (uses_tcp(settings)) {
    // A long message takes a system call for each segment. Both ends must have the same size.
    unless_set("UCX_TCP_RX_SEG_SIZE", long_segment);
  }
  if (has_long_segments(settings)) {
    unless_set("UCX_TCP_TX_SEG_SIZE", long_segment);
  }
  if (uses_shared_memory(settings)) {
    // Without this, UCX's shared memory serves no endpoint that wants to hear of failures.
    unless_set("UCX_MM_ERROR_HANDLING", "y");
  }
  if (settings.only_tcp) {
    // See sockets.cpp.
    variables.emplace_back("UCX_FLUSH_WORKER_EPS=n");
    // The kernel probes an idle socket, but not while one of UCX's own probes is unanswered on it.
    // One that crosses a goodbye also makes UCX dial a process that has left, and print an error.
    unless_set("UCX_KEEPALIVE_INTERVAL", "inf");
  }
  return variables;
}

}  // namespace

std::span<const weft_parameter> parameters() {
  return declared;
}

Settings read_settings() {
  Settings settings{.library_folder = parameter("btl_ucx_library_dir"),
                    .transports = chosen_transports(),
                    .devices = chosen_devices()};
  const bool rdma = uses_rdma(settings);
  settings.only_tcp = !rdma && uses_tcp(settings) && !uses_shared_memory(settings);
  settings.long_segments = has_long_segments(settings);
  const auto is_on = [](const char* name, bool by_default) {
    return parameter(name) == "auto" ? by_default : parameter(name) == "always";
  };
  settings.remote_access = is_on("btl_ucx_remote_access", rdma);
  settings.keep_registrations = is_on("btl_ucx_keep_registrations", rdma);
  settings.variables = variables_for(settings, rdma);
  if (may_be_isolated()) {
    settings.transports = without_intrusive_transports(settings.transports);
  }
  settings.variables.push_back("UCX_TLS=" + settings.transports);
  return settings;
}

}  // namespace weft::ucx
