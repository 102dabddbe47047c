// The options that say on which hosts and CPUs the ranks run.
#include "command/hosts.hpp"
#include "command/options.hpp"
#include "command/policies.hpp"
#include "command/words.hpp"

namespace weft::mpirun {
namespace {

constexpr Option placement_table[] = {
    {"N,npernode,ppn", one, "N", "ranks on each host",
     [](Reading& in) { in.command.ranks_per_node = number_given(in); }},
    {"pernode", nothing, "", nullptr, [](Reading& in) { in.command.ranks_per_node = 1; }},
    {"H,host", one, "A:2,B", "the hosts of this program, with their slots",
     [](Reading& in) { add_host_list(in.program.hosts, in.value); }},
    {"hosts,hostlist", one, "A:2,B", "the hosts of the job",
     [](Reading& in) { add_host_list(in.command.hosts, in.value); }},
    {"f,hostfile,machinefile", one, "FILE", "lines of 'HOST slots=N' or 'HOST:N'",
     [](Reading& in) { add_host_file(in.command.hosts, in.value); }},
    {"map-by", one, "PART", "deal ranks onto: core, numa, package, ppr:N:PART; add :PE=N",
     [](Reading& in) { apply_mapping(in.command, in.value); }},
    {"npersocket", one, "", nullptr,
     [](Reading& in) { apply_mapping(in.command, "ppr:" + in.value + ":package"); }},
    {"cpus-per-proc,cpus-per-rank", one, "", nullptr,
     [](Reading& in) { in.command.mapping.cores_per_rank = number_given(in); }},
    {"bind-to", one, "PART", "bind each rank to: none, hwthread, core, numa, package",
     [](Reading& in) { apply_binding(in.command, in.value); }},
    {"cpu-set,cpu-list", one, "LIST", "stay on these CPUs, as in 0-3,8",
     [](Reading& in) { in.command.binding.cpu_list = in.value; }},
    {"use-hwthread-cpus", nothing, "", "count each hardware thread as a core",
     [](Reading& in) { in.command.binding.threads_are_cores = true; }},
    {"report-bindings,display-map", nothing, "", "print each rank's CPUs",
     [](Reading& in) { in.command.binding.report = true; }},
    {"rankfile,rf,rank-by", nothing, "", nullptr,
     [](Reading& in) {
       give_up(wrong_usage, "{} is not supported; use --map-by and --bind-to", in.option);
     }},
};

}  // namespace

std::span<const Option> placement_options() {
  return placement_table;
}

}  // namespace weft::mpirun
