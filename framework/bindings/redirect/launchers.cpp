// Knowing other launchers by the names of their files.
#include "redirect/launchers.hpp"

#include "redirect/process.hpp"
#include "system/abi_names.hpp"
#include "system/rank_variables.hpp"

namespace weft::redirect {
namespace {

/// With links resolved. "mpirun" is ours, or else runs one of these.
constexpr std::string_view other_programs =
    "orterun:orted:prte:prterun:prted:prun:ompi_info:"
    "mpiexec:mpiexec.hydra:mpiexec.gforker:mpirun_rsh:mpichversion:mpivars:mpiname:"
    "srun:salloc:sbatch:flux:aprun:jsrun";

}  // namespace

bool is_other_launcher() {
  if (variable(own_pmi_variable) == nullptr) {
    return false;
  }
  const std::string_view program = base_name(program_file().view());
  for (std::string_view names = other_programs; !names.empty();) {
    if (take_item(names) == program) {
      return true;
    }
  }
  return false;
}

void leave_job() {
  remove_items("LD_AUDIT", redirect_ending);
  remove_items(trap_folders_variable, trap_folder);
  remove_variables([](std::string_view name) {
    return describes_rank(name) || name == trap_component_variable ||
           name == trap_protocol_variable || (name == "LD_AUDIT" && text_of(name).empty());
  });
}

}  // namespace weft::redirect
