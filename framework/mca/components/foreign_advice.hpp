// Telling the user of another library's setting that Weft does not follow, and what to write.
#pragma once

#include "mca/components/registry.hpp"
#include "mca/parameters/foreign.hpp"

namespace weft {

/// A well-known setting, with its row.
struct KnownSetting {
  Assignment assignment;
  const ForeignSetting* row;

  /// Its options of `mpirun`.
  Names words() const { return row->words(assignment.value); }
  /// The warning that it is ignored, with the `reason` if there is one, and Weft's form.
  std::string ignored(std::string_view reason = "") const;
};

/// The settings that place ranks and are not yet checked, the strongest first.
std::vector<KnownSetting> placement_settings(const Sources& sources);

/// The warning about a well-known setting that does not place ranks. Empty if it needs none.
std::string foreign_advice(Registry& registry, const KnownSetting& setting);

/// The variables that mca_base_env_list names, with their values.
std::vector<NamedValue> listed_variables(Registry& registry, Names& warnings);

/// For a rank: warnings about what only `mpirun` could have followed, and no `mpirun` has seen.
Names missed_by_mpirun(Registry& registry);

}  // namespace weft
