// The variables by which launchers tell a rank its place. The redirect uses this before there is a
// C library.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace weft {

struct PlaceVariables {
  const char* rank;
  const char* size;
  const char* local_rank;
  const char* local_size;
};

/// A wrapper script reads them before any library shows the family, so mpirun sets them all.
inline constexpr std::array<PlaceVariables, 4> place_variables{{
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
     "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"MVP_COMM_WORLD_RANK", "MVP_COMM_WORLD_SIZE", "MVP_COMM_WORLD_LOCAL_RANK",
     "MVP_COMM_WORLD_LOCAL_SIZE"},
}};
inline constexpr const char* node_rank_variable = "OMPI_COMM_WORLD_NODE_RANK";
inline constexpr const char* universe_size_variable = "OMPI_UNIVERSE_SIZE";

/// Every rank of mpirun's has this copy of PMI_FD. While the two agree, the variables above are
/// mpirun's, and no sign of another launcher.
inline constexpr const char* own_pmi_variable = "WEFT_LAUNCHER_PMI_FD";

/// The trap for Open MPI: the component that it must load, its list of folders, and ours among
/// them.
inline constexpr const char* trap_component_variable = "OMPI_MCA_memchecker";
inline constexpr const char* trap_folders_variable = "OMPI_MCA_mca_base_component_path";
inline constexpr const char* trap_folder = "/lib/open-mpi-trap";
/// MPICH 5 will not choose between PMI and PMIx. The user's MPIR_CVAR_ form of this is stronger.
inline constexpr const char* trap_protocol_variable = "MPIR_PARAM_PMI_VERSION";

/// Whether a variable belongs to one rank of one job, so that a job started from it must not have
/// it.
constexpr bool describes_rank(std::string_view name) {
  if (name.starts_with("PMIX_")) {
    return !name.starts_with("PMIX_MCA_") && name != "PMIX_INSTALL_PREFIX";
  }
  return name.starts_with("WEFT_LAUNCHER_") || name == "PMI_FD" || name == "PMI_PORT" ||
         name == node_rank_variable || name == universe_size_variable ||
         std::any_of(place_variables.begin(), place_variables.end(), [&](const PlaceVariables& of) {
           return name == of.rank || name == of.size || name == of.local_rank ||
                  name == of.local_size;
         });
}

}  // namespace weft
