// The parts of this machine, and which of them this process is bound to. The first question loads
// the topology through hwloc, outside the gate; one that cannot be loaded counts as a machine with
// no known parts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weft {

/// The kinds of part are numbered from 0, the whole node, down to the hardware thread.
inline constexpr int hardware_kinds = 9;

/// "hwloc://Core", for one.
std::string hardware_kind_name(int kind);
/// Takes such a name, or any spelling of the type that hwloc knows, in any case.
std::optional<int> find_hardware_kind(std::string_view name);

bool machine_has(int kind);
/// The number, within the node, of the one part of this kind that holds all the CPUs on which this
/// process may now run. None if they spread over several.
std::optional<std::uint64_t> enclosing_part(int kind);

/// Frees the topology, if it was loaded.
void forget_hardware();

}  // namespace weft
