// This machine's network devices, under UCX's names, and users' lists of them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ip_address.hpp"

namespace weft::ucx {

/// A network interface, or a port of an RDMA adapter.
struct Device {
  std::string name;
  std::string kind;
  std::string state;
  bool is_port = false;
  bool running = false;
  std::vector<IpAddress> addresses;
};

std::vector<Device> all_devices();

/// In Mbit/s, or nothing if no interface has that address.
std::optional<int> speed_of_interface(const IpAddress& address);

/// Whether the list names the device. An item is an interface, an adapter, one of its ports, a
/// subnet or "all". A list that starts with '^' names what it leaves out.
bool is_listed(const Device& device, std::string_view list);

/// The items of a list separated by commas, without the spaces round them.
std::vector<std::string> list_items(std::string_view list);

/// The ports of InfiniBand and RoCE adapters, such as "mlx5_0:1".
std::vector<std::string> rdma_ports();

/// The parameters that choose devices. Those for TCP leave the adapters' ports alone.
struct DeviceLists {
  std::string included;
  std::string excluded;
  std::string included_for_tcp;
  std::string excluded_for_tcp;

  /// Which setting leaves the device out; empty if none does. `sites` is UCX_NET_DEVICES, which
  /// counts where no parameter includes anything.
  std::string objection(const Device& device, const std::string& sites) const;
  /// A value for UCX_NET_DEVICES: `sites` itself, if no parameter is set. Throws if none is left.
  std::string choose(const std::vector<Device>& devices, const std::string& sites) const;
};

}  // namespace weft::ucx
