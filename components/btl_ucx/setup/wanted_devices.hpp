// The lists of devices, from Weft's parameters or from other libraries' variables.
#pragma once

#include "../network/devices.hpp"

namespace weft::ucx {

/// Another library's variable counts only where no list is Weft's own, and only if it leaves this
/// machine a device. `speaks` says whether to warn of one that does not.
DeviceLists wanted_devices(bool speaks);

/// Whether the lists and UCX_NET_DEVICES leave an interface that TCP could use.
bool leaves_an_interface(const DeviceLists& lists);

}  // namespace weft::ucx
