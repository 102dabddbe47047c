// Listing network devices and matching them against names and subnets.
#include "devices.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <memory>
#include <span>
#include <weft/error.hpp>

namespace weft::ucx {
namespace {

constexpr std::string_view adapters_folder = "/sys/class/infiniband/";

/// The last word of a file that describes a port, such as "4: ACTIVE".
std::string fact_of_port(const std::string& port, const char* file) {
  const std::size_t colon = port.rfind(':');
  std::ifstream text(fmt::format("{}{}/ports/{}/{}", adapters_folder, port.substr(0, colon),
                                 port.substr(colon + 1), file));
  std::string word = "unknown";
  while (text >> word) {
  }
  return word;
}

Device describe_port(const std::string& port) {
  const std::string layer = fact_of_port(port, "link_layer");
  std::string state = fact_of_port(port, "state");
  std::ranges::transform(state, state.begin(), [](unsigned char c) { return std::tolower(c); });
  return {.name = port,
          .kind = layer == "Ethernet"     ? "RoCE"
                  : layer == "InfiniBand" ? layer
                                          : "RDMA",
          .state = state == "active" ? "up" : state,
          .is_port = true,
          .running = state == "active"};
}

/// An interface has an entry for itself, and one for each of its addresses.
void add_entry(std::vector<Device>& devices, const ifaddrs& entry) {
  auto device = std::ranges::find(devices, entry.ifa_name, &Device::name);
  if (device == devices.end()) {
    const bool running = (entry.ifa_flags & IFF_RUNNING) != 0;
    device = devices.insert(device, {.name = entry.ifa_name,
                                     .kind = "TCP",
                                     .state = running ? "up" : "down",
                                     .running = running});
  }
  if (const std::optional<SocketAddress> address = SocketAddress::from(entry.ifa_addr)) {
    device->addresses.push_back(address->ip);
  }
}

bool in_subnet(const Device& device, const std::string& subnet) {
  const std::size_t slash = subnet.find('/');
  const char* const end = subnet.data() + subnet.size();
  const std::optional<IpAddress> base = IpAddress::parse(subnet.substr(0, slash));
  unsigned bits = 0;
  const auto parsed = std::from_chars(subnet.data() + slash + 1, end, bits);
  if (!base || parsed.ec != std::errc() || parsed.ptr != end || bits > 8 * base->bytes().size()) {
    fail(WEFT_ERR_ARG, "'{}' in a list of devices is not a subnet such as 10.1.0.0/16", subnet);
  }
  return std::ranges::any_of(device.addresses, [&](const IpAddress& address) {
    return address.common_bits(*base) >= static_cast<int>(bits);
  });
}

}  // namespace

std::vector<Device> all_devices() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) {
    fail(WEFT_ERR_OTHER, "cannot list the network interfaces: {}", system_reason());
  }
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  std::vector<Device> devices;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    add_entry(devices, *entry);
  }
  for (const std::string& port : rdma_ports()) {
    devices.push_back(describe_port(port));
  }
  return devices;
}

std::optional<int> speed_of_interface(const IpAddress& address) {
  for (const Device& device : all_devices()) {
    if (std::ranges::count(device.addresses, address) != 0) {
      // A virtual one may not know, and UCX then takes it for slow.
      int speed = 0;
      std::ifstream("/sys/class/net/" + device.name + "/speed") >> speed;
      return std::max(speed, 100);
    }
  }
  return std::nullopt;
}

bool is_listed(const Device& device, std::string_view list) {
  if (list.starts_with('^')) {
    return !is_listed(device, list.substr(1));
  }
  return std::ranges::any_of(list_items(list), [&](const std::string& item) {
    if (item.find('/') != std::string::npos) {
      return in_subnet(device, item);
    }
    return item == "all" || device.name == item || device.name.starts_with(item + ":");
  });
}

std::vector<std::string> list_items(std::string_view list) {
  constexpr std::string_view separators = ", \t";
  std::vector<std::string> items;
  std::size_t start = list.find_first_not_of(separators);
  while (start != std::string_view::npos) {
    const std::size_t end = list.find_first_of(separators, start);
    items.emplace_back(list.substr(start, end - start));
    start = list.find_first_not_of(separators, end);
  }
  return items;
}

std::vector<std::string> rdma_ports() {
  const std::string root(adapters_folder);
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  std::vector<std::string> ports;
  if (glob((root + "*/ports/*").c_str(), 0, nullptr, &found) == 0) {
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
      const std::string rest = path + root.size();
      ports.push_back(rest.substr(0, rest.find('/')) + ":" + rest.substr(rest.rfind('/') + 1));
    }
  }
  return ports;
}

std::string DeviceLists::objection(const Device& device, const std::string& sites) const {
  const bool has_own_list = !device.is_port && !included_for_tcp.empty();
  if (is_listed(device, excluded)) {
    return "btl_ucx_excluded_devices names it";
  }
  if (!device.is_port && is_listed(device, excluded_for_tcp)) {
    return "btl_ucx_excluded_tcp_interfaces names it";
  }
  if (!included.empty() && !is_listed(device, included)) {
    return "btl_ucx_devices does not name it";
  }
  if (has_own_list && !is_listed(device, included_for_tcp)) {
    return "btl_ucx_tcp_interfaces does not name it";
  }
  if (included.empty() && !has_own_list && !is_listed(device, sites)) {
    return sites.starts_with('^') ? "UCX_NET_DEVICES excludes it"
                                  : "UCX_NET_DEVICES does not name it";
  }
  return {};
}

std::string DeviceLists::choose(const std::vector<Device>& devices,
                                const std::string& sites) const {
  if ((included + excluded + included_for_tcp + excluded_for_tcp).empty()) {
    return sites;
  }
  std::vector<std::string> chosen;
  std::vector<std::string> objections;
  for (const Device& device : devices) {
    if (device.running && (device.is_port || !device.addresses.empty())) {
      if (const std::string why = objection(device, sites); why.empty()) {
        chosen.push_back(device.name);
      } else {
        objections.push_back(fmt::format("{} ({})", device.name, why));
      }
    }
  }
  if (chosen.empty()) {
    const auto both = [](const std::string& one, const std::string& other) {
      return one + (one.empty() || other.empty() ? "" : "' and '") + other;
    };
    const std::string wanted = both(included, included_for_tcp);
    fail(WEFT_ERR_OTHER, "no network device is among '{}' and not among '{}'; this machine has {}",
         wanted.empty() ? sites : wanted, both(excluded, excluded_for_tcp),
         fmt::join(objections, ", "));
  }
  return fmt::format("{}", fmt::join(chosen, ","));
}

}  // namespace weft::ucx
