// The btl's entry for `weft_info --devices`.
#pragma once

#include <weft/host.h>

namespace weft::ucx {

weft_status list_devices(const weft_host* services, weft_device_list* list);

}  // namespace weft::ucx
