// Listing network devices and matching them against names and subnets.
#include "devices.hpp"

#include <arpa/inet.h>
#include <glob.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <optional>
#include <span>
#include <weft/error.hpp>

namespace weft::ucx {
namespace {

/// An interface appears once for each of its addresses.
struct Device {
  std::string name;
  std::optional<std::uint32_t> address;  ///< IPv4, in the host's byte order.
};

std::vector<Device> all_devices() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) {
    fail(WEFT_ERR_OTHER, "cannot list the network interfaces: {}", system_reason());
  }
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  std::vector<Device> devices;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & IFF_RUNNING) == 0) {
      continue;
    }
    if (entry->ifa_addr->sa_family == AF_INET) {
      const auto* address = reinterpret_cast<const sockaddr_in*>(entry->ifa_addr);
      devices.push_back({entry->ifa_name, ntohl(address->sin_addr.s_addr)});
    } else if (entry->ifa_addr->sa_family == AF_INET6) {
      devices.push_back({entry->ifa_name, std::nullopt});
    }
  }
  for (std::string& port : rdma_ports()) {
    devices.push_back({std::move(port), std::nullopt});
  }
  return devices;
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
  return device.address &&
         (std::uint64_t{*device.address ^ ntohl(base.s_addr)} >> (32 - bits)) == 0;
}

/// The names of the devices that any item matches, each once.
std::vector<std::string> matching(const std::vector<Device>& devices, std::string_view list) {
  const std::vector<std::string> items = list_items(list);
  std::vector<std::string> names;
  for (const Device& device : devices) {
    const bool named = std::any_of(items.begin(), items.end(), [&](const std::string& item) {
      if (item.find('/') != std::string::npos) {
        return in_subnet(device, item);
      }
      return item == "all" || device.name == item || device.name.starts_with(item + ":");
    });
    if (named && std::find(names.begin(), names.end(), device.name) == names.end()) {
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
  const std::string root = "/sys/class/infiniband/";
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
