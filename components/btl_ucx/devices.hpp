// This machine's network devices, under UCX's names, and users' lists of them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft::ucx {

/// A network interface, or a port of an RDMA adapter.
struct Device {
  std::string name;
  std::string kind;
  std::string state;
  bool is_port = false;
  bool running = false;
  bool has_address = false;
  std::vector<std::uint32_t> ipv4_addresses;  ///< In the host's byte order.
};

std::vector<Device> all_devices();

/// Whether any item of the list, which is written as for `choose_devices`, names the device.
bool is_listed(const Device& device, std::string_view list);

/// The items of a list separated by commas, without the spaces round them.
std::vector<std::string> list_items(std::string_view list);

/// The ports of InfiniBand and RoCE adapters, such as "mlx5_0:1".
std::vector<std::string> rdma_ports();

/// A value for UCX_NET_DEVICES: the devices that `included` names (all, if it is empty), less those
/// that `excluded` names. An item is an interface, an adapter, one of its ports, or an IPv4 subnet.
/// Throws if none is left.
std::string choose_devices(std::string_view included, std::string_view excluded);

}  // namespace weft::ucx
