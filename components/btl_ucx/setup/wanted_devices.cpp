// Reads the lists of devices, and drops those that were meant for another library's network.
#include "wanted_devices.hpp"

#include <weft/services/parameters.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <weft/plugin.hpp>

namespace weft::ucx {
namespace {

struct ListParameter {
  const char* name;
  std::string DeviceLists::*list;
};

constexpr std::array list_parameters{
    ListParameter{"btl_ucx_devices", &DeviceLists::included},
    ListParameter{"btl_ucx_excluded_devices", &DeviceLists::excluded},
    ListParameter{"btl_ucx_tcp_interfaces", &DeviceLists::included_for_tcp},
    ListParameter{"btl_ucx_excluded_tcp_interfaces", &DeviceLists::excluded_for_tcp}};

/// MVAPICH parts adapters by colons, as in "mlx5_0:mlx5_1". A port's number may follow one too.
std::string adapters_by_commas(std::string list) {
  for (std::size_t at = 0; at + 1 < list.size(); ++at) {
    if (list[at] == ':' && std::isalpha(static_cast<unsigned char>(list[at + 1])) != 0) {
      list[at] = ',';
    }
  }
  return list;
}

bool leaves_a_device(const DeviceLists& lists, bool ports_count) {
  const char* const variable = std::getenv("UCX_NET_DEVICES");
  return std::ranges::any_of(all_devices(), [&](const Device& device) {
    return device.running && (device.is_port ? ports_count : !device.addresses.empty()) &&
           lists.objection(device, variable != nullptr ? variable : "all").empty();
  });
}

/// Why the lists cannot be followed, or nothing.
std::string obstacle(const DeviceLists& lists) {
  try {
    return leaves_a_device(lists, (lists.included_for_tcp + lists.excluded_for_tcp).empty())
               ? ""
               : "it leaves no network device on this machine, which 'weft_info --devices' lists";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

bool leaves_an_interface(const DeviceLists& lists) {
  return leaves_a_device(lists, false);
}

DeviceLists wanted_devices(bool speaks) {
  DeviceLists lists;
  bool has_own = false;
  for (const auto& [name, list] : list_parameters) {
    if (host->parameters->foreign_variable(name) == nullptr) {
      lists.*list = host->parameters->text(name);
      has_own = has_own || !(lists.*list).empty();
    }
  }
  for (const auto& [name, list] : list_parameters) {
    const char* const variable = host->parameters->foreign_variable(name);
    if (variable == nullptr) {
      continue;
    }
    const std::string value = host->parameters->text(name);
    const std::string setting = fmt::format("ignoring {} = '{}' (environment)", variable, value);
    DeviceLists with_it = lists;
    with_it.*list = list == &DeviceLists::included ? adapters_by_commas(value) : value;
    const std::string reason =
        has_own ? "a parameter of Weft's chooses devices" : obstacle(with_it);
    if (reason.empty()) {
      lists = with_it;
    } else if (speaks) {
      const std::string line =
          fmt::format("{}: {}; Weft's form is 'mpirun --mca {} LIST'", setting, reason, name);
      (has_own ? host->report->explain : host->report->warn)(line.c_str());
    }
  }
  return lists;
}

}  // namespace weft::ucx
