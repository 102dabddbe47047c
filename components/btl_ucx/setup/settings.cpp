// Declaring and reading the parameters.
#include "settings.hpp"

#include <weft/services/parameters.h>

#include <algorithm>
#include <array>
#include <weft/plugin.hpp>

#include "tuning.hpp"
#include "wanted_devices.hpp"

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
     .help = "The interfaces (eth0), adapters (mlx5_0, mlx5_0:1) or subnets (10.1.0.0/16) to "
             "use, separated by commas. Overrides UCX_NET_DEVICES. With neither set, all.",
     .synonyms = "MV2_IBA_HCA,MVP_IBA_HCA"},
    {.name = "excluded_devices",
     .type = WEFT_PARAMETER_TEXT,
     .level = 1,
     .default_value = "",
     .help = "Devices to leave alone, written as for btl_ucx_devices."},
    {.name = "tcp_interfaces",
     .type = WEFT_PARAMETER_TEXT,
     .level = 2,
     .default_value = "",
     .help = "The interfaces or subnets that TCP may use. RDMA adapters stay in use.",
     .synonyms = "btl_tcp_if_include,OMPI_MCA_btl_tcp_if_include,HYDRA_IFACE,I_MPI_HYDRA_IFACE,"
                 "MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE"},
    {.name = "excluded_tcp_interfaces",
     .type = WEFT_PARAMETER_TEXT,
     .level = 2,
     .default_value = "",
     .help = "The interfaces or subnets that TCP leaves alone.",
     .synonyms = "btl_tcp_if_exclude,OMPI_MCA_btl_tcp_if_exclude"},
    {.name = "timeout",
     .type = WEFT_PARAMETER_INTEGER,
     .level = 3,
     .default_value = "60",
     .help = "The seconds for which another host may not answer over TCP before its ranks count as "
             "lost. A host answers even while its ranks compute or are stopped.",
     .minimum = 3,
     .maximum = 900},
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

std::optional<bool> unless_auto(const char* name) {
  return parameter(name) == "auto" ? std::nullopt : std::optional(parameter(name) == "always");
}

std::string wanted_transports(const DeviceLists& devices, bool speaks) {
  std::string wanted = parameter("btl_ucx_transports");
  const std::string btls = parameter("btl");
  const auto names = [&](const char* btl) {
    return std::ranges::count(list_items(btls), btl) != 0;
  };
  // Open MPI's components for RDMA ask for more than TCP, as our own name does.
  const bool names_rdma = std::ranges::any_of(std::array{"ucx", "openib", "ofi", "uct"}, names);
  if (!wanted.empty() || btls.starts_with('^') || !names("tcp") || names_rdma) {
    return wanted;
  }
  const char* const variable = host->parameters->foreign_variable("btl");
  if (variable == nullptr || leaves_an_interface(devices)) {
    return "tcp";
  }
  if (speaks) {
    host->report->warn(fmt::format("ignoring 'tcp' in {}, since no interface is left for TCP; "
                                   "btl_ucx_tcp_interfaces can name one",
                                   variable)
                           .c_str());
  }
  return wanted;
}

}  // namespace

std::span<const weft_parameter> parameters() {
  return declared;
}

Wishes read_wishes(bool speaks) {
  const DeviceLists devices = wanted_devices(speaks);
  return {.library_folder = parameter("btl_ucx_library_dir"),
          .transports = wanted_transports(devices, speaks),
          .devices = devices,
          .timeout = std::chrono::seconds(host->parameters->integer("btl_ucx_timeout")),
          .rendezvous = unless_auto("btl_ucx_rendezvous"),
          .remote_access = unless_auto("btl_ucx_remote_access"),
          .keep_registrations = unless_auto("btl_ucx_keep_registrations")};
}

void settle(Settings& settings, const Wishes& wishes, Opened opened, bool has_long_segments) {
  settings.timeout = wishes.timeout;
  settings.opened = opened;
  settings.only_tcp = opened.only_tcp();
  settings.long_segments = has_long_segments;
  settings.remote_access = wishes.remote_access.value_or(opened.rdma);
  settings.emulation_is_wanted =
      wishes.remote_access.value_or(false) || wishes.rendezvous.value_or(false);
  settings.keep_registrations = wishes.keep_registrations.value_or(opened.rdma);
}

}  // namespace weft::ucx
