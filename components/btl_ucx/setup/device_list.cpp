// Linux says which devices there are, and UCX, started as a rank would start it, which it uses.
#include "device_list.hpp"

#include <algorithm>
#include <optional>
#include <weft/plugin.hpp>

#include "../network/devices.hpp"
#include "start.hpp"

namespace weft::ucx {
namespace {

struct Trial {
  Wishes wishes;
  Settings settings;
  std::vector<Resource> resources;
  std::optional<Error> failure;
};

Trial try_ucx() {
  Trial trial{read_wishes(true), {.sites_devices = "all"}};
  try {
    Start start(trial.wishes, trial.settings);
    for (const Context& context : start.open(1)) {
      std::ranges::copy(context.resources(), std::back_inserter(trial.resources));
    }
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
  if (!device.running) {
    return "it is not up";
  }
  if (!device.is_port && device.addresses.empty()) {
    return "it has no IP address";
  }
  std::string objection = trial.wishes.devices.objection(device, trial.settings.sites_devices);
  if (!objection.empty()) {
    return objection;
  }
  return trial.failure ? "UCX does not start"
                       : fmt::format("UCX does not open it with transports '{}' and devices '{}'",
                                     trial.settings.transports, trial.settings.devices);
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
