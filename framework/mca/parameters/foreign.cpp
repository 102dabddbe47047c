// The table of other libraries' settings. A variable that has no row is left alone, in silence.
#include "mca/parameters/foreign.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <span>

namespace weft {
namespace {

/// The list with each range written out, so that "0-2,8" is "0,1,2,8". What is no range of CPUs is
/// left for the option to refuse.
std::string each_cpu(const std::string& list) {
  constexpr unsigned most_cpus = 8192;
  Names cpus;
  for (const std::string& item : list_items(list)) {
    const char* const end = item.data() + item.size();
    unsigned first = most_cpus;
    unsigned last = most_cpus;
    const char* const dash = std::from_chars(item.data(), end, first).ptr;
    if (dash != end && *dash == '-' && std::from_chars(dash + 1, end, last).ptr == end &&
        first <= last && last < most_cpus) {
      for (; first <= last; ++first) {
        cpus.push_back(std::to_string(first));
      }
    } else {
      cpus.push_back(item);
    }
  }
  return joined(cpus, ",");
}

/// MVAPICH's "0,1:2-3" is Hydra's "0+1,2+3".
std::string each_rank(const std::string& mapping) {
  Names ranks = list_items(mapping, ':');
  for (std::string& rank : ranks) {
    rank = joined(list_items(each_cpu(rank)), "+");
  }
  return joined(ranks, ",");
}

constexpr const char* any_value = "*";
constexpr const char* turned_on = "1|t|true|y|yes|on|enable|enabled";
constexpr const char* turned_off = "0|f|false|n|no|off|disable|disabled";

/// The first row that matches counts.
std::span<const ForeignSetting> foreign_settings() {
  using enum ForeignSetting::Use;
  using enum ForeignSetting::Subject;
  // clang-format off
  static constexpr ForeignSetting table[] = {
      {"rmaps_base_mapping_policy|rmaps_default_mapping_policy",
       ":oversubscribe", option, slots, "--oversubscribe"},
      {"rmaps_base_oversubscribe", turned_on, option, slots, "--oversubscribe"},

      {"rmaps_base_*oversubscribe|rmaps_base_by*|rmaps_*_pernode|rmaps_base_no_schedule_local|"
       "hwloc_base_bind_to_*|hwloc_base_report_bindings|hwloc_base_use_hwthreads_as_cpus",
       turned_off, harmless},
      {"rmaps_*_verbose|hwloc_base_verbose", any_value, harmless},
      {"btl_base_warn_component_unused|mca_base_component_show_load_errors|"
       "opal_warn_on_missing_libcuda|orte_base_help_aggregate|mpi_warn_on_fork|"
       "btl_openib_warn_*|btl_openib_allow_ib", any_value, harmless},
      {"coll_*_enable|opal_cuda_support|mpi_cuda_support", turned_off, harmless},
      {"orte_tag_output|orte_timestamp_output", turned_off, harmless},
      {"mtl", "^*", harmless},
      {"orte_default_hostfile|prte_default_hostfile|*_default_dash_host", "none", harmless},
      {"I_MPI_PERHOST", "all|allcores", harmless},
      {"MV[2P]_CPU_BINDING_POLICY|I_MPI_PIN_ORDER", "bunch|compact", harmless},

      {"OMPI_MCA_btl|OMPI_MCA_btl_tcp_if_include|OMPI_MCA_btl_tcp_if_exclude|MV[2P]_IBA_HCA|"
       "HYDRA_IFACE|I_MPI_HYDRA_IFACE|MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE|"
       "OMPI_MCA_mca_base_env_list|OMPI_MCA_mca_base_env_list_delimiter",
       any_value, parameter, network},
      {"OMPI_MCA_mpi_ft_enable|MPIR_CVAR_ENABLE_FT", any_value, parameter},
      {"mpi_ft_detector*|mpi_ft_verbose|mpi_ft_reliable_bcast", any_value, advice},

      {"HYDRA_HOST_FILE|I_MPI_HYDRA_HOST_FILE|orte_default_hostfile|prte_default_hostfile",
       any_value, option, hosts, "--hostfile {}"},
      {"orte_default_dash_host|prte_default_dash_host", any_value, option, hosts, "--hosts {}"},
      {"hwloc_base_use_hwthreads_as_cpus", turned_on, option, threads, "--use-hwthread-cpus"},
      {"hwloc_base_cpu_list|hwloc_base_cpu_set|hwloc_default_cpu_list",
       any_value, option, cpus, "--cpu-list {}"},
      {"I_MPI_PERHOST|rmaps_base_n_pernode|rmaps_ppr_n_pernode",
       any_value, option, count, "--ppn {}"},
      {"rmaps_base_pernode|rmaps_ppr_pernode", turned_on, option, count, "--ppn 1"},
      {"rmaps_base_no_schedule_local", turned_on, advice, hosts, "--nolocal"},

      {"MV[2P]_ENABLE_AFFINITY|I_MPI_PIN", turned_off, option, pinning, "--bind-to none"},
      {"I_MPI_PIN_DOMAIN", "node", option, pinning, "--bind-to none"},
      {"I_MPI_PIN_DOMAIN", "auto|auto:compact", option, binding},
      {"I_MPI_PIN_DOMAIN|MV[2P]_CPU_BINDING_LEVEL", "core", option, binding, "--bind-to core"},
      {"I_MPI_PIN_DOMAIN", "socket|sock", option, binding, "--map-by package --bind-to package"},
      {"I_MPI_PIN_DOMAIN", "numa", option, binding, "--map-by numa --bind-to numa"},
      {"I_MPI_PIN_DOMAIN", "cache3", option, binding, "--map-by l3cache --bind-to l3cache"},
      {"I_MPI_PIN_DOMAIN", "omp*", advice, binding, "--map-by slot:PE=$OMP_NUM_THREADS"},
      {"I_MPI_PIN_DOMAIN", "[[]*", advice, binding, "--bind-to user:0+1,2+3,..."},
      {"I_MPI_PIN_DOMAIN", any_value, advice, binding, "--map-by slot:PE=N"},
      {"I_MPI_PIN_PROCESSOR_LIST", "allcores", option, binding, "--bind-to core"},
      {"I_MPI_PIN_PROCESSOR_LIST", "*[!0-9,-]*", advice, binding, "--map-by PART --bind-to core"},
      {"I_MPI_PIN_PROCESSOR_LIST", any_value, option, cpu_lists, "--bind-to user:{}", each_cpu},
      {"MV[2P]_CPU_MAPPING", any_value, option, cpu_lists, "--bind-to user:{}", each_rank},
      {"HYDRA_BINDING", "user:*", option, cpu_lists, "--bind-to {}"},
      {"orte_rankfile|rmaps_rank_file_path", any_value, option, cpu_lists, "--rankfile {}"},
      {"HYDRA_BINDING|hwloc_base_binding_policy|hwloc_default_binding_policy",
       any_value, option, binding, "--bind-to {}"},
      {"hwloc_base_bind_to_core", turned_on, option, binding, "--bind-to core"},
      {"hwloc_base_bind_to_socket", turned_on, option, binding, "--bind-to package"},
      {"MV[2P]_CPU_BINDING_LEVEL", "socket", advice, binding, "--bind-to package"},
      {"MV[2P]_CPU_BINDING_LEVEL", "numanode", advice, binding, "--bind-to numa"},
      {"MV[2P]_CPU_BINDING_POLICY", "hybrid", advice, binding, "--map-by slot:PE=N"},
      {"I_MPI_PIN_PROCESSOR_EXCLUDE_LIST", any_value, advice, cpus, "--cpu-list OTHERS"},
      {"I_MPI_PIN_CELL", "unit", advice, threads, "--use-hwthread-cpus"},

      {"HYDRA_MAPPING|rmaps_base_mapping_policy|rmaps_default_mapping_policy",
       any_value, option, mapping, "--map-by {}"},
      {"rmaps_base_bycore", turned_on, option, mapping, "--map-by core"},
      {"rmaps_base_byslot", turned_on, option, mapping, "--map-by slot"},
      {"rmaps", "seq", option, mapping, "--map-by seq"},
      {"rmaps_base_bynode", turned_on, option, mapping, "--map-by node"},
      {"rmaps_base_n_persocket|rmaps_ppr_n_persocket",
       any_value, option, mapping, "--map-by ppr:{}:package"},
      {"rmaps_base_pattern|rmaps_ppr_pattern", any_value, option, mapping, "--map-by ppr:{}"},
      {"rmaps_base_cpus_per_proc|rmaps_base_cpus_per_rank",
       any_value, option, mapping, "--cpus-per-proc {}"},
      {"MV[2P]_CPU_BINDING_POLICY|I_MPI_PIN_ORDER",
       "scatter|spread", advice, mapping, "--map-by package"},
      {"rmaps_base_ranking_policy|rmaps_default_ranking_policy",
       any_value, option, ranking, "--rank-by {}"},
      {"MPICH_RANK_REORDER_METHOD", "0", advice, ranking, "--map-by node"},
      {"MPICH_RANK_REORDER_METHOD", "2|3", advice, ranking, "--rankfile FILE"},
      {"rmaps_base_no_oversubscribe", turned_on, option, slots, "--nooversubscribe"},
      {"hwloc_base_report_bindings|MV[2P]_SHOW_CPU_BINDING",
       turned_on, option, report, "--report-bindings"},

      {"MV[2P]_USE_SHARED_MEM|I_MPI_SHM", turned_off, advice, network, "--mca btl <network>"},
      {"MPIR_CVAR_NOLOCAL|MPIR_CVAR_NO_LOCAL|MPICH_NOLOCAL|MPICH_NO_LOCAL|MVP_NOLOCAL|MVP_NO_LOCAL",
       turned_on, advice, network, "--mca btl <network>"},
      {"I_MPI_FABRICS", "ofi*|ofa*|dapl*|tmi*|tcp*", advice, network, "--mca btl <network>"},
      {"I_MPI_FABRICS", "*:tcp", advice, network, "--mca <devices> INTERFACE"},
      {"btl_openib_if_include", any_value, advice, network, "--mca <devices> {}"},
      {"OMPI_MCA_pml", "cm|yalla", advice, network, "--mca <devices> LIST"},
      {"mtl|btl_openib_if_exclude|I_MPI_OFI_PROVIDER|I_MPI_OFI_NIC_LIST|MPIR_CVAR_OFI_USE_PROVIDER",
       any_value, advice, network, "--mca <devices> LIST"},

      {"orte_tag_output", turned_on, advice, output, "--tag-output"},
      {"orte_timestamp_output", turned_on, advice, output, "--timestamp-output"},
      {"orte_output_filename", any_value, advice, output, "--output-filename {}"},
      {"iof_base_redirect_app_stderr_to_stdout",
       turned_on, advice, output, "--merge-stderr-to-stdout"},

      {"plm_rsh_agent|plm_ssh_agent", any_value, advice, library, "--prtemca plm_ssh_agent {}"},
      {"oob_tcp_if_include", any_value, advice, library, "--prtemca prte_if_include {}"},
      {"plm|plm_*|oob|oob_*|ras|ras_*|ess|ess_*|mtl_*|bml_*|orte_*|opal_*|rmaps|rmaps_*|hwloc_*",
       any_value, advice},
  };
  // clang-format on
  return table;
}

bool fits_pattern(const std::string& text, std::string_view patterns) {
  return std::ranges::any_of(list_items(patterns, '|'), [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  });
}

}  // namespace

Names ForeignSetting::words(const std::string& value) const {
  Names all = list_items(form, ' ');
  for (std::string& word : all) {
    if (const std::size_t gap = word.find("{}"); gap != std::string::npos) {
      word.replace(gap, 2, respell != nullptr ? respell(value) : std::string(trimmed(value)));
    }
  }
  return all;
}

bool is_foreign_variable(std::string_view name) {
  constexpr std::string_view prefixes[] = {open_mpi_prefix, "PRTE_MCA_",  "I_MPI_", "MV2_",
                                           "MVP_",          "MPIR_CVAR_", "MPICH_", "HYDRA_"};
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

const ForeignSetting* find_foreign_setting(const std::string& name, const std::string& value) {
  const bool prefixed = name.starts_with(open_mpi_prefix) || name.starts_with("PRTE_MCA_");
  const std::string parameter = name.substr(prefixed ? open_mpi_prefix.size() : 0);
  for (const ForeignSetting& row : foreign_settings()) {
    if ((fits_pattern(name, row.names) || (prefixed && fits_pattern(parameter, row.names))) &&
        fits_pattern(lower_case(trimmed(value)), row.values)) {
      return &row;
    }
  }
  return nullptr;
}

bool sets_a_parameter(const std::string& variable) {
  const ForeignSetting* row =
      is_foreign_variable(variable) ? find_foreign_setting(variable, "") : nullptr;
  return row != nullptr && row->use == ForeignSetting::Use::parameter;
}

bool binds_from_inside(const std::string& name) {
  return fits_pattern(name, "MV[2P]_CPU_*|I_MPI_PIN_*");
}

const ForeignSetting* find_foreign_choice(const Assignment& choice) {
  return find_foreign_setting(std::string(open_mpi_prefix) + choice.name, choice.value);
}

bool is_foreign_component(std::string_view framework, const std::string& name) {
  return fits_pattern(fmt::format("{}/{}", framework, name),
                      "btl/openib|btl/ofi|btl/uct|btl/usnic|btl/ugni|btl/smcuda|btl/scif|btl/cm|"
                      "btl/yalla|coll/hcoll|coll/ucc|coll/fca|coll/ml|coll/adapt|coll/acoll|"
                      "coll/cuda|coll/accelerator|coll/sync|coll/ftagree|"
                      "*/portals4|*/monitoring");
}

}  // namespace weft
