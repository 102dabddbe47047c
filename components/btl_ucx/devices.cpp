// Listing network devices and matching them against names and subnets.
#include "devices.hpp"

#include <arpa/inet.h>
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
  const int family = entry.ifa_addr != nullptr ? entry.ifa_addr->sa_family : AF_UNSPEC;
  device->has_address |= family == AF_INET || family == AF_INET6;
  if (family == AF_INET) {
    const auto* address = reinterpret_cast<const sockaddr_in*>(entry.ifa_addr);
    device->ipv4_addresses.push_back(ntohl(address->sin_addr.s_addr));
  }
}

bool in_subnet(const Device& device, const std::string& subnet) {
  const std::size_t slash = subnet.find('/');
  const char* const end = subnet.data() + subnet.size();
  in_addr base{};
  unsigned bits = 0;
  const auto parsed = std::from_chars(subnet.data() + slash + 1, end, bits);
  if (inet_pton(AF_INET, subnet.substr(0, slash).c_str(), &base) != 1 || parsed.ec != std::errc() ||
      parsed.ptr != end || bits > 32) {
    fail(WEFT_ERR_ARG, "'{}' in a list of devices is not a subnet such as 10.1.0.0/16", subnet);
  }
  return std::ranges::any_of(device.ipv4_addresses, [&](std::uint32_t address) {
    return (std::uint64_t{address ^ ntohl(base.s_addr)} >> (32 - bits)) == 0;
  });
}

/// The names of the devices that are listed, less the interfaces that could carry nothing.
std::vector<std::string> matching(const std::vector<Device>& devices, std::string_view list) {
  std::vector<std::string> names;
  for (const Device& device : devices) {
    if ((device.is_port || (device.running && device.has_address)) && is_listed(device, list)) {
      names.push_back(device.name);
    }
  }
  return names;
}

std::string joined(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) {
    list += (list.empty() ? "" : ",") + name;
  }
  return list;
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

bool is_listed(const Device& device, std::string_view list) {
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

std::string choose_devices(std::string_view included, std::string_view excluded) {
  const std::vector<Device> devices = all_devices();
  std::vector<std::string> chosen = matching(devices, included.empty() ? "all" : included);
  for (const std::string& name : matching(devices, excluded)) {
    std::erase(chosen, name);
  }
  if (chosen.empty()) {
    fail(WEFT_ERR_OTHER,
         "no network device is among '{}' (btl_ucx_devices) and not among '{}' "
         "(btl_ucx_excluded_devices); this machine has {}",
         included.empty() ? "all" : included, excluded, joined(matching(devices, "all")));
  }
  return joined(chosen);
}

}  // namespace weft::ucx
