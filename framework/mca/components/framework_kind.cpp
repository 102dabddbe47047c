// The table of frameworks, and the entries of each.
#include "mca/components/framework_kind.hpp"

#include <weft/btl.h>
#include <weft/coll.h>
#include <weft/dpm.h>
#include <weft/dt.h>
#include <weft/io.h>
#include <weft/osc.h>

#include <array>
#include <cstring>

namespace weft {
namespace {

constexpr int required = TableEntry::required;
constexpr int alone = TableEntry::alone;

#define WEFT_ENTRY(table, name, set)         \
  TableEntry {                               \
#name, offsetof(weft_##table, name), set \
  }

constexpr std::array btl_entries{
    WEFT_ENTRY(btl, address, required),
    WEFT_ENTRY(btl, connect, required),
    WEFT_ENTRY(btl, disconnect, required),
    WEFT_ENTRY(btl, send, required),
    WEFT_ENTRY(btl, progress, required),
    WEFT_ENTRY(btl, arm, alone),
    WEFT_ENTRY(btl, descriptor, alone),
    WEFT_ENTRY(btl, reserve, 1),
    WEFT_ENTRY(btl, commit, 1),
    WEFT_ENTRY(btl, offer, 2),
    WEFT_ENTRY(btl, fetch, 2),
    WEFT_ENTRY(btl, withdraw, 2),
    WEFT_ENTRY(btl, expose, 3),
    WEFT_ENTRY(btl, conceal, 3),
    WEFT_ENTRY(btl, attach, 3),
    WEFT_ENTRY(btl, detach, 3),
    WEFT_ENTRY(btl, put, 3),
    WEFT_ENTRY(btl, get, 3),
    WEFT_ENTRY(btl, atomic, alone),
    WEFT_ENTRY(btl, register_memory, 4),
    WEFT_ENTRY(btl, deregister_memory, 4),
    WEFT_ENTRY(btl, list_devices, alone),
    WEFT_ENTRY(btl, send_packed, alone),
};

constexpr std::array coll_entries{
    WEFT_ENTRY(coll, attach, required), WEFT_ENTRY(coll, detach, required),
    WEFT_ENTRY(coll, run, required),    WEFT_ENTRY(coll, plan, 1),
    WEFT_ENTRY(coll, start, 1),         WEFT_ENTRY(coll, discard, 1),
    WEFT_ENTRY(coll, set_hints, alone),
};

constexpr std::array dpm_entries{
    WEFT_ENTRY(dpm, open_port, required), WEFT_ENTRY(dpm, close_port, required),
    WEFT_ENTRY(dpm, accept, required),    WEFT_ENTRY(dpm, connect, required),
    WEFT_ENTRY(dpm, spawn, required),     WEFT_ENTRY(dpm, join_parent, required),
    WEFT_ENTRY(dpm, join, required),      WEFT_ENTRY(dpm, publish, required),
    WEFT_ENTRY(dpm, lookup, required),    WEFT_ENTRY(dpm, unpublish, required),
};

constexpr std::array dt_entries{
    WEFT_ENTRY(dt, compile, required),    WEFT_ENTRY(dt, check, required),
    WEFT_ENTRY(dt, pack, required),       WEFT_ENTRY(dt, unpack, required),
    WEFT_ENTRY(dt, visit_runs, required), WEFT_ENTRY(dt, count_runs, required),
    WEFT_ENTRY(dt, copy, required),       WEFT_ENTRY(dt, reduce, required),
    WEFT_ENTRY(dt, kernel, alone),
};

constexpr std::array io_entries{
    WEFT_ENTRY(io, open, required),     WEFT_ENTRY(io, close, required),
    WEFT_ENTRY(io, remove, required),   WEFT_ENTRY(io, read, required),
    WEFT_ENTRY(io, write, required),    WEFT_ENTRY(io, sync, required),
    WEFT_ENTRY(io, get_size, required), WEFT_ENTRY(io, set_size, required),
    WEFT_ENTRY(io, reserve, required),  WEFT_ENTRY(io, close_and_remove, alone),
    WEFT_ENTRY(io, set_hints, alone),   WEFT_ENTRY(io, start_read, alone),
    WEFT_ENTRY(io, start_write, alone), WEFT_ENTRY(io, allow_streams, alone),
};

constexpr std::array osc_entries{
    WEFT_ENTRY(osc, create, required),      WEFT_ENTRY(osc, destroy, required),
    WEFT_ENTRY(osc, attach, required),      WEFT_ENTRY(osc, detach, required),
    WEFT_ENTRY(osc, put, required),         WEFT_ENTRY(osc, get, required),
    WEFT_ENTRY(osc, update, required),      WEFT_ENTRY(osc, flush, required),
    WEFT_ENTRY(osc, flush_local, required), WEFT_ENTRY(osc, fence, required),
    WEFT_ENTRY(osc, lock, required),        WEFT_ENTRY(osc, unlock, required),
    WEFT_ENTRY(osc, views, alone),          WEFT_ENTRY(osc, lock_all, 1),
    WEFT_ENTRY(osc, unlock_all, 1),         WEFT_ENTRY(osc, complete, alone),
    WEFT_ENTRY(osc, member, alone),
};

#undef WEFT_ENTRY

constexpr std::array known_frameworks{
    FrameworkKind{"btl", "moving bytes between processes", WEFT_BTL_VERSION, btl_entries, "self"},
    FrameworkKind{"coll", "collective operations", WEFT_COLL_VERSION, coll_entries},
    FrameworkKind{"dpm", "dynamic processes", WEFT_DPM_VERSION, dpm_entries},
    FrameworkKind{"dt", "packing datatypes", WEFT_DT_VERSION, dt_entries},
    FrameworkKind{"io", "files", WEFT_IO_VERSION, io_entries},
    FrameworkKind{"osc", "one-sided communication", WEFT_OSC_VERSION, osc_entries},
};

}  // namespace

const void* TableEntry::in(const void* table) const {
  const void* function = nullptr;
  if (offset + sizeof function <= *static_cast<const std::size_t*>(table)) {
    std::memcpy(&function, static_cast<const std::byte*>(table) + offset, sizeof function);
  }
  return function;
}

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
