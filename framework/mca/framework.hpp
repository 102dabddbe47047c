// Choosing among the components of one framework, and opening and closing them.
#pragma once

#include <weft/component.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string>
#include <vector>

namespace weft {

/// A component that is loaded, allowed by the framework's list, and willing.
struct Candidate {
  enum class State { closed, open, refused };

  std::string name;
  int priority = 0;
  const weft_component* descriptor = nullptr;
  State state = State::closed;

  /// The component's framework table, with the entries that an older, shorter table lacks as zero.
  template <class Table>
  Table table() const {
    const auto* given = static_cast<const Table*>(descriptor->table);
    Table full{};
    std::memcpy(&full, given, std::min(given->size, sizeof(Table)));
    return full;
  }
};

/// The candidates of a framework, highest priority first. The first call loads and queries them,
/// and throws if the framework's list names a component that is unknown or cannot be loaded.
std::span<Candidate> candidates(std::string_view framework);

/// Whether `candidates` has been worked out for this framework.
bool has_candidates(std::string_view framework);

/// Opens a candidate unless that was tried before. If it refuses, the reason is kept.
bool open_quietly(Candidate& candidate);

/// Something that went wrong with a component, and that other ranks may meet too.
struct ComponentWarning {
  std::string subject;  ///< The same on every rank that meets it.
  std::string text;
};

/// What `candidates` and `open_quietly` have met since the last call.
std::vector<ComponentWarning> take_warnings();

/// Why each other component of the framework is out (not loadable, not listed, declined), as one
/// line; or that none is installed.
std::string refusals(std::string_view framework);

/// A hash of the framework's list and of the names of its components' files. It loads none of them.
std::uint64_t supply_of(std::string_view framework);
/// Whether a component that is installed and allowed has declined or failed here.
bool falls_short_of_supply(std::string_view framework);

/// Whether any open component has a `close`.
bool any_component_closes();
/// Closes every open component of every framework, last opened first.
void close_components();

}  // namespace weft
