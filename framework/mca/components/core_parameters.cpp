// The parameters of the core. Each is filed under the first word of its name.
#include "mca/components/core_parameters.hpp"

#include <fmt/core.h>

#include <array>
#include <climits>

#include "mca/components/framework_kind.hpp"

namespace weft {
namespace {

constexpr std::array core_table{
    weft_parameter{"mca_base_component_path", WEFT_PARAMETER_TEXT, 3, "",
                   "Folders to search for components before the installed one, separated by "
                   "colons. Those of weaker sources follow, unless this is empty. The first copy "
                   "of a component wins."},
    weft_parameter{.name = "mca_base_env_list",
                   .type = WEFT_PARAMETER_TEXT,
                   .level = 3,
                   .default_value = "",
                   .help = "Variables for mpirun to set in every rank, as in 'A=1;B'. Each is "
                           "written as for -x, which outranks it.",
                   .synonyms = "OMPI_MCA_mca_base_env_list"},
    weft_parameter{.name = "mca_base_env_list_delimiter",
                   .type = WEFT_PARAMETER_TEXT,
                   .level = 3,
                   .default_value = ";",
                   .help = "The letter between the items of mca_base_env_list.",
                   .synonyms = "OMPI_MCA_mca_base_env_list_delimiter"},
    weft_parameter{"mca_base_explain", WEFT_PARAMETER_BOOLEAN, 1, "false",
                   "Print each choice of component, and where each setting came from, as mpirun "
                   "--explain does."},
    weft_parameter{"mca_base_foreign_variables", WEFT_PARAMETER_BOOLEAN, 2, "true",
                   "Whether other MPI libraries' variables for placement, the network and fault "
                   "tolerance are followed, or else named. If not, they are ignored in silence."},
    weft_parameter{"mca_base_param_files", WEFT_PARAMETER_TEXT, 2, "",
                   "Parameter files to read in place of the user's and the installation's, "
                   "separated by commas, or 'none'. The leftmost wins."},
    weft_parameter{"mpi_check", WEFT_PARAMETER_BOOLEAN, 1, "false",
                   "Check that the ranks' calls agree, that buffers are left alone while in use, "
                   "that every message is received without the help of buffering, and that "
                   "everything is freed. It is slow."},
    weft_parameter{"mpi_check_patience", WEFT_PARAMETER_INTEGER, 4, "10000",
                   "Milliseconds for which mpi_check keeps a send from being buffered, or a "
                   "collective call from ending early. It then warns, and lets the program go on. "
                   "With 0 it holds neither back.",
                   0, INT_MAX},
    weft_parameter{"mpi_file_stage", WEFT_PARAMETER_INTEGER, 6, "256k",
                   "A file access packs or converts a buffer whole up to this many bytes, and a "
                   "view keeps a list of up to this many pieces. More are taken a part at a time.",
                   1, 1 << 30},
    weft_parameter{.name = "mpi_ft_enable",
                   .type = WEFT_PARAMETER_BOOLEAN,
                   .level = 1,
                   .default_value = "false",
                   .help = "Whether the job goes on when a rank dies, as with mpirun --with-ft "
                           "ulfm. Calls that need the dead rank then fail with "
                           "MPIX_ERR_PROC_FAILED.",
                   .synonyms = "OMPI_MCA_mpi_ft_enable,MPIR_CVAR_ENABLE_FT"},
    weft_parameter{.name = "mpi_initial_errhandler",
                   .type = WEFT_PARAMETER_CHOICE,
                   .level = 2,
                   .default_value = "mpi_errors_are_fatal",
                   .help = "The error handler that MPI_COMM_WORLD and MPI_COMM_SELF start with, "
                           "which also serves before MPI_Init and after MPI_Finalize.",
                   .choices = "mpi_errors_are_fatal,mpi_errors_abort,mpi_errors_return"},
    weft_parameter{"mpi_profile", WEFT_PARAMETER_BOOLEAN, 1, "false",
                   "At the job's end, print where its time in MPI went, as mpirun --profile does."},
    weft_parameter{"mpi_profile_output", WEFT_PARAMETER_TEXT, 1, "",
                   "Profile the job, and also write files of this name with .json and .html."},
    weft_parameter{"mpi_trace", WEFT_PARAMETER_TEXT, 1, "",
                   "Profile the job, and also write a timeline of its calls to this file, in the "
                   "Chrome trace format."},
    weft_parameter{.name = "mpi_yield_when_idle",
                   .type = WEFT_PARAMETER_CHOICE,
                   .level = 3,
                   .default_value = "auto",
                   .help = "Whether a waiting rank gives up its CPU between polls. With auto it "
                           "does when ranks outnumber the usable CPUs.",
                   .choices = "auto,true,false"},
    weft_parameter{"p2p_eager_credit", WEFT_PARAMETER_INTEGER, 5, "-1",
                   "Bytes that one rank may send to another ahead of the matching receives. Past "
                   "that, a message's data waits at the sender. With -1 it is an eighth of the "
                   "machine's memory divided by the ranks there, and at least 16 MiB.",
                   -1, INT64_MAX},
    weft_parameter{"p2p_single_copy_run", WEFT_PARAMETER_INTEGER, 6, "4k",
                   "A long message that is not contiguous moves by a single copy if its pieces "
                   "average at least this many bytes."},
    weft_parameter{"p2p_wait_after_loss", WEFT_PARAMETER_INTEGER, 4, "60",
                   "Once a rank has lost a peer, a blocking call in which nothing happens for this "
                   "many seconds ends the job. 0 sets no limit.",
                   0, 1000000},
    weft_parameter{"runtime_collector", WEFT_PARAMETER_BOOLEAN, 4, "true",
                   "Whether a job under prterun, srun or another launcher gets a collector on each "
                   "node. Deadlock reports, weft_ps and the picture at a time limit need them. A "
                   "profiled job always has them."},
    weft_parameter{"runtime_deadlock", WEFT_PARAMETER_CHOICE, 2, "abort",
                   "What Weft does when every rank waits and nothing can wake any of them.", 0, 0,
                   "abort,warn,off"},
    weft_parameter{
        "runtime_large_job", WEFT_PARAMETER_INTEGER, 6, "4096",
        "In a job of more ranks than this, prterun does not send every rank's address to "
        "every machine at the start, and a machine fetches each on first use. Warnings "
        "at the start then come once for each machine.",
        0, INT_MAX},
    weft_parameter{
        "runtime_launcher", WEFT_PARAMETER_CHOICE, 2, "auto",
        "What starts the ranks of mpirun's job. 'auto' is mpirun itself on one machine, "
        "srun in a Slurm allocation, and otherwise prterun. 'local' ignores any allocation.",
        0, 0, "auto,local,prterun,srun"},
    weft_parameter{"runtime_prterun", WEFT_PARAMETER_TEXT, 2, "prterun",
                   "The name or path of PRRTE's launcher."},
    weft_parameter{"runtime_report_after", WEFT_PARAMETER_INTEGER, 6, "500",
                   "Milliseconds after which an idle rank says what it waits for, and "
                   "between its reports.",
                   10, INT_MAX},
    weft_parameter{"runtime_spin_time", WEFT_PARAMETER_INTEGER, 4, "2000",
                   "Microseconds for which a waiting rank polls before it sleeps.", 0, INT_MAX},
    weft_parameter{"runtime_virtual_nodes", WEFT_PARAMETER_INTEGER, 3, "0",
                   "Deal the ranks round-robin onto this many pretend nodes, to test a job for "
                   "several machines on one. 0 uses the real nodes.",
                   0, INT_MAX},
};

void add_framework_parameters(const FrameworkKind& kind, std::vector<Parameter>& parameters) {
  const std::string list_help = fmt::format(
      "The components to use for {}: 'a,b' for only those, '^a,b' for all others, empty for all.",
      kind.purpose);
  parameters.emplace_back(kind.name, "base", kind.name,
                          weft_parameter{"", WEFT_PARAMETER_TEXT, 2, "", list_help.c_str()});
  // Open MPI's other lists only choose among its own algorithms.
  if (parameters.back().name == "btl") {
    parameters.back().synonyms = {"OMPI_MCA_btl"};
  }
  parameters.emplace_back(
      kind.name, "base", kind.name,
      weft_parameter{"_base_verbose", WEFT_PARAMETER_INTEGER, 3, "0",
                     "How much the framework and its components print: 0 for nothing, 1 for the "
                     "choice of components, up to 100 for everything.",
                     0, INT_MAX});
}

}  // namespace

std::vector<Parameter> core_parameters() {
  std::vector<Parameter> parameters;
  for (const weft_parameter& declared : core_table) {
    const std::string_view name = declared.name;
    parameters.emplace_back(name.substr(0, name.find('_')), "base", "", declared);
  }
  for (const FrameworkKind& kind : framework_kinds()) {
    add_framework_parameters(kind, parameters);
  }
  return parameters;
}

}  // namespace weft
