// This machine's network devices, under UCX's names, and users' lists of them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft::ucx {

/// The items of a list separated by commas, without the spaces round them.
std::vector<std::string> list_items(std::string_view list);

/// The ports of InfiniBand and RoCE adapters, such as "mlx5_0:1".
std::vector<std::string> rdma_ports();

/// A value for UCX_NET_DEVICES: the devices that `included` names (all, if it is empty), less those
/// that `excluded` names. An item is an interface, an adapter, one of its ports, or an IPv4 subnet.
/// Throws if none is left.
std::string choose_devices(std::string_view included, std::string_view excluded);

}  // namespace weft::ucx
