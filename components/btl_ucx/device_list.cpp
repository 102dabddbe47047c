// Linux says which devices there are, and UCX, started as a rank would start it, which it uses.
#include "device_list.hpp"

#include <algorithm>
#include <optional>
#include <weft/library_start.hpp>
#include <weft/plugin.hpp>

#include "context.hpp"
#include "devices.hpp"

namespace weft::ucx {
namespace {

struct Trial {
  Settings settings;
  std::vector<Resource> resources;
  std::optional<Error> failure;
};

Trial try_ucx() {
  Trial trial{};
  try {
    trial.settings = read_settings();
    const LibraryStart start(trial.settings.variables);
    trial.resources = Context(trial.settings, 1).resources();
  } catch (const Error& error) {
    trial.failure = error;
  }
  return trial;
}

/// Empty if it is used.
std::string why_unused(const Device& device, const Trial& trial) {
  if (std::ranges::count(trial.resources, device.name, &Resource::device) != 0) {
    return {};
  }
  const std::string included = host->parameters->text("btl_ucx_devices");
  const std::string& given_to_ucx = trial.settings.devices;
  if (!device.running) {
    return "it is not up";
  }
  if (!device.is_port && !device.has_address) {
    return "it has no IP address";
  }
  if (is_listed(device, host->parameters->text("btl_ucx_excluded_devices"))) {
    return "btl_ucx_excluded_devices names it";
  }
  if (!included.empty() && !is_listed(device, included)) {
    return "btl_ucx_devices does not name it";
  }
  if (included.empty() && !given_to_ucx.empty() && !given_to_ucx.starts_with('^') &&
      !is_listed(device, given_to_ucx)) {
    return "UCX_NET_DEVICES does not name it";
  }
  return trial.failure ? "UCX does not start"
                       : fmt::format("UCX does not open it with transports '{}' and devices '{}'",
                                     trial.settings.transports, given_to_ucx);
}

}  // namespace

weft_status list_devices(const weft_host* services, weft_device_list* list) {
  return with_host(services, [&] {
    const Trial trial = try_ucx();
    for (const Device& device : all_devices()) {
      const std::string why = why_unused(device, trial);
      const weft_device entry{sizeof entry, device.name.c_str(), device.kind.c_str(),
                              device.state.c_str(), why.empty() ? nullptr : why.c_str()};
      list->add(list, &entry);
    }
    if (trial.failure) {
      throw Error(*trial.failure);
    }
  });
}

}  // namespace weft::ucx
