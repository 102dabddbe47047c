// A btl's list of devices, which it gives outside any job. This program's own copy of the loader
// finds the btl, as weft_info's does.
#include <weft/plugin.hpp>

#include "checks/catalog.hpp"
#include "checks/checks.hpp"
#include "mca/components/registry.hpp"
#include "mca/report_services.hpp"
#include "mca/settings.hpp"

namespace weft::selftest {

void check_devices() {
  static constexpr weft_report_services reports =
      report_services_with([](weft_status /*status*/, const char* reason) { fail_check(reason); });
  static constexpr weft_host without_job{
      .size = sizeof(weft_host), .report = &reports, .parameters = &parameter_services};
  host = &without_job;
  meet_core(host);
  Registry& registry = process_registry();
  for (Component& component : registry.components()) {
    if (component.framework == "btl" &&
        component.name == ledger->pages[ledger->subject].name.view()) {
      registry.load(component);
    }
  }
  require(subject_component() != nullptr, "its file does not load outside a job");
  weft_device_list list{[](weft_device_list* /*self*/, const weft_device* device) {
    require(device->size > offsetof(weft_device, why_unused) && device->name != nullptr &&
                device->kind != nullptr && device->state != nullptr,
            "a device lacks its size, name, kind or state");
  }};
  const auto& btl = *static_cast<const weft_btl*>(subject_component()->table);
  if (btl.list_devices != nullptr) {
    succeeded(btl.list_devices(host, &list), "'list_devices'");
  }
}

}  // namespace weft::selftest
