// Loads the sound component, and changes its descriptor.
#include "altered.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>

namespace {

template <class Table>
const void* altered_table(std::string_view change, const void* given) {
  static Table table;
  table = sound<Table> = *static_cast<const Table*>(given);
  alter(change, table);
  return &table;
}

weft_status open_altered(const weft_host* host) {
  services = host;
  const std::string_view change = std::getenv("ALTERATION");
  if (change == "open fails on one rank" && host->peers->job()->self.rank == 1) {
    return host->report->fail(WEFT_ERR_OTHER, "the NIC is down");
  }
  if (change == "open throws") {
    throw std::runtime_error("no licence");
  }
  if (change == "open declines") {
    return host->report->fail(WEFT_DECLINED, "there is no such hardware");
  }
  return sound<weft_component>.open(host);
}

}  // namespace

const weft_component* weft_describe_component() {
  void* library = dlopen(std::getenv("ALTERED_COMPONENT"), RTLD_NOW);
  void* describe = dlsym(library, "weft_describe_component");
  static weft_component component;
  component = sound<weft_component> =
      *reinterpret_cast<decltype(&weft_describe_component)>(describe)();
  const std::string_view change = std::getenv("ALTERATION");
  const std::string_view framework = component.framework;
  component.table = framework == "btl"    ? altered_table<weft_btl>(change, component.table)
                    : framework == "coll" ? altered_table<weft_coll>(change, component.table)
                    : framework == "dpm"  ? altered_table<weft_dpm>(change, component.table)
                    : framework == "dt"   ? altered_table<weft_dt>(change, component.table)
                    : framework == "io"   ? altered_table<weft_io>(change, component.table)
                                          : altered_table<weft_osc>(change, component.table);
  component.open = open_altered;
  if (change == "close crashes") {
    component.close = std::abort;
  } else if (change == "counts below zero") {
    static constexpr std::uint64_t level = -1;
    static constexpr weft_counter counter{"level", WEFT_COUNTER_LEVEL, "A level", &level};
    component.counters = &counter;
    component.counter_count = 1;
  }
  return &component;
}
