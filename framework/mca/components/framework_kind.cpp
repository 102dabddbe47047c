// The table of frameworks.
#include "mca/components/framework_kind.hpp"

#include <weft/btl.h>
#include <weft/coll.h>
#include <weft/dpm.h>
#include <weft/dt.h>
#include <weft/io.h>
#include <weft/osc.h>

#include <array>

namespace weft {
namespace {

constexpr std::array known_frameworks{
    FrameworkKind{"btl", "moving bytes between processes", WEFT_BTL_VERSION,
                  offsetof(weft_btl, address), offsetof(weft_btl, arm), "self", "pml_base_verbose"},
    FrameworkKind{"coll", "collective operations", WEFT_COLL_VERSION, offsetof(weft_coll, attach),
                  offsetof(weft_coll, plan)},
    FrameworkKind{"dpm", "dynamic processes", WEFT_DPM_VERSION, offsetof(weft_dpm, open_port),
                  offsetof(weft_dpm, unpublish) + sizeof(weft_dpm::unpublish)},
    FrameworkKind{"dt", "packing datatypes", WEFT_DT_VERSION, offsetof(weft_dt, compile),
                  offsetof(weft_dt, kernel)},
    FrameworkKind{"io", "files", WEFT_IO_VERSION, offsetof(weft_io, open),
                  offsetof(weft_io, reserve) + sizeof(weft_io::reserve)},
    FrameworkKind{"osc", "one-sided communication", WEFT_OSC_VERSION, offsetof(weft_osc, create),
                  offsetof(weft_osc, unlock) + sizeof(weft_osc::unlock)},
};

}  // namespace

std::span<const FrameworkKind> framework_kinds() {
  return known_frameworks;
}

const FrameworkKind* find_framework(std::string_view name) {
  for (const FrameworkKind& kind : known_frameworks) {
    if (name == kind.name) {
      return &kind;
    }
  }
  return nullptr;
}

}  // namespace weft
