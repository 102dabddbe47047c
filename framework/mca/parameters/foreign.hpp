// The well-known settings of other MPI libraries, and what Weft makes of each. They may have been
// meant for that library alone, so none of them ever stops a job.
#pragma once

#include "mca/parameters/sources.hpp"

namespace weft {

struct ForeignSetting {
  enum class Use {
    harmless,   ///< Weft does that anyway.
    parameter,  ///< A parameter has the variable among its synonyms.
    option,     ///< `mpirun` applies `form`.
    advice      ///< It does not carry over exactly, so the user is told of `form`.
  };
  /// What it decides. Those from `hosts` on are `mpirun`'s to decide, each of them once.
  enum class Subject {
    network,
    output,
    library,  ///< Something else of the other library's. As a variable, it goes unmentioned.
    hosts,
    threads,
    cpus,
    count,
    pinning,  ///< Whether the library binds by itself, which says nothing against a launcher's
              ///< doing so.
    binding,
    cpu_lists,  ///< A binding that names each rank's CPUs.
    mapping,
    ranking,
    slots,
    report
  };

  /// Shell patterns, separated by '|'. A name in lower case is one of Open MPI's parameters, and
  /// also stands for its OMPI_MCA_ and PRTE_MCA_ variables.
  const char* names;
  const char* values;
  Use use;
  Subject subject = Subject::library;
  /// Options of `mpirun`, in which {} is the value. <network> and <devices> are for the audit to
  /// fill in, from what the components declare.
  const char* form = "";
  /// Turns the value into the option's spelling.
  std::string (*respell)(const std::string& value) = nullptr;

  bool places_ranks() const { return subject >= Subject::hosts; }
  Names words(const std::string& value) const;
};

inline constexpr std::string_view open_mpi_prefix = "OMPI_MCA_";

/// Whether the name starts as another library's variables do.
bool is_foreign_variable(std::string_view name);

/// Null if it is not well known. Of two rows on one subject, the one at the lower address wins.
const ForeignSetting* find_foreign_setting(const std::string& name, const std::string& value);

/// Whether a rank needs the variable in order to honour it.
bool sets_a_parameter(const std::string& variable);

/// Whether the other library binds by it in MPI_Init, so that it would count under any launcher.
bool binds_from_inside(const std::string& name);

/// For a choice in a list that a component borrows: the row of the same choice in Open MPI's
/// variable, or null. With a row, it is named and not followed.
const ForeignSetting* find_foreign_choice(const Assignment& choice);

/// Whether the name is that of a component which Open MPI has in this framework, and Weft lacks.
bool is_foreign_component(std::string_view framework, const std::string& name);

}  // namespace weft
