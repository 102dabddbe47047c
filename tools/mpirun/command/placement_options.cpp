// The options that say on which hosts and CPUs the ranks run.
#include "command/hosts.hpp"
#include "command/options.hpp"
#include "command/policies.hpp"
#include "command/words.hpp"

namespace weft::mpirun {
namespace {

void set_ranks_per_node(Reading& in, int count, bool goes_round_again) {
  in.command.ranks_per_node = count;
  in.command.mapping.goes_round_again = goes_round_again;
}

std::vector<Host>& hosts_to_add_to(Reading& in) {
  return in.later_hosts ? *in.later_hosts : in.command.hosts;
}

void choose_host_list(Reading& in) {
  add_host_list(hosts_to_add_to(in), in.value, Filling::as_written);
}

/// Both families have -machinefile, but only Open MPI's manual gives it two dashes.
void choose_host_file(Reading& in) {
  const bool is_open_mpis = in.option.ends_with("hostfile") || in.option == "--machinefile";
  add_host_file(hosts_to_add_to(in), in.value,
                is_open_mpis ? Filling::by_host : Filling::as_written);
}

/// What follows `prefix` in the option's name, as in --bind-to-core.
std::string name_after(const Reading& in, std::string_view prefix) {
  return in.option.substr(std::min(in.option.find(prefix) + prefix.size(), in.option.size()));
}

void choose_displays(Reading& in) {
  Display& display = in.command.display;
  for (const std::string& word : list_items(lower_case(in.value))) {
    if (word == "map" || word == "map-devel") {
      display.map = true;
    } else if (word.size() > 1 && std::string_view("bindings").starts_with(word)) {
      display.bindings = true;
    } else if (word.size() > 1 && std::string_view("allocation").starts_with(word)) {
      display.allocation = true;
    } else {
      give_up(wrong_usage,
              "{} knows map, bindings and allocation, but not '{}'; hwloc's lstopo shows a "
              "machine's parts",
              in.option, word);
    }
  }
}

constexpr Option placement_table[] = {
    {"N,npernode", one, "N", "ranks on each host",
     [](Reading& in) { set_ranks_per_node(in, number_given(in), false); }},
    {"pernode", nothing, "", nullptr, [](Reading& in) { set_ranks_per_node(in, 1, false); }},
    {"ppn,perhost,grr", one, "N", "the same, going round the hosts again while ranks are left",
     [](Reading& in) { set_ranks_per_node(in, number_given(in), true); }},
    {"rr", nothing, "", nullptr, [](Reading& in) { set_ranks_per_node(in, 1, true); }},

    {"H,host", one, "A:2,B", "the hosts of this program, with their slots",
     [](Reading& in) { add_host_list(in.program.hosts, in.value); }},
    {"hosts,hostlist,machines,machinelist", one, "A:2,B", "the hosts of the job", choose_host_list},
    {"f,hostfile,machinefile,machine", one, "FILE", "lines of 'HOST slots=N' or 'HOST:N'",
     choose_host_file},
    {"nolocal,skip-launch-node", nothing, "", "run no rank on this host",
     [](Reading& in) { in.command.mapping.skips_this_host = true; }},
    {"oversubscribe", nothing, "", "let bound ranks share cores",
     [](Reading& in) { in.command.mapping.oversubscription = Oversubscription::wanted; }},
    {"nooversubscribe", nothing, "", "refuse more ranks than slots",
     [](Reading& in) { in.command.mapping.oversubscription = Oversubscription::forbidden; }},

    {"map-by,mapby", one, "PART",
     "deal ranks onto: core, package, node, ppr:N:PART, seq; add :PE=N",
     [](Reading& in) { apply_mapping(in.command, in.value); }},
    {"byslot,bycore,bysocket,bynode", nothing, "", nullptr,
     [](Reading& in) { apply_mapping(in.command, name_after(in, "-by")); }},
    {"npersocket", one, "", nullptr,
     [](Reading& in) { apply_mapping(in.command, "ppr:" + in.value + ":package"); }},
    {"cpus-per-proc,cpus-per-rank", one, "", nullptr,
     [](Reading& in) { in.command.mapping.cores_per_rank = number_given(in); }},
    {"rankfile,rf", one, "FILE", "lines of 'rank N=HOST slot=CORES'",
     [](Reading& in) { apply_rank_file(in.command, in.value); }},
    {"rank-by,rankby", one, "PART", "number the ranks by: slot, node, core, package, span",
     [](Reading& in) { apply_ranking(in.command, in.value); }},

    {"bind-to,bindto,binding", one, "PART",
     "bind each rank to: none, core, numa, package, user:LIST",
     [](Reading& in) { apply_binding(in.command, in.value); }},
    {"bind-to-none,bind-to-core,bind-to-socket", nothing, "", nullptr,
     [](Reading& in) { apply_binding(in.command, name_after(in, "-bind-to-")); }},
    {"cpu-set,cpu-list", one, "LIST", "stay on these CPUs, as in 0-3,8",
     [](Reading& in) {
       parse_number_list(in.value, in.option);
       in.command.binding.cpu_list = in.value;
     }},
    {"use-hwthread-cpus", nothing, "", "count each hardware thread as a core",
     [](Reading& in) { in.command.binding.threads_are_cores = true; }},
    {"own-binding-given-by", one, "", nullptr,
     [](Reading& in) { in.command.binding.given_by = in.value; }},
    {"own-binding", one, "", nullptr,
     [](Reading& in) { in.command.own_bindings.push_back(in.value); }},

    {"display", one, "WHAT", "print the job's map, bindings or allocation", choose_displays},
    {"report-bindings", nothing, "", "print each rank's CPUs",
     [](Reading& in) { in.command.display.bindings = true; }},
    {"display-map,display-diffable-map,display-devel-map,print-rank-map", nothing, "", nullptr,
     [](Reading& in) { in.command.display.map = true; }},
    {"display-allocation,display-devel-allocation", nothing, "", nullptr,
     [](Reading& in) { in.command.display.allocation = true; }},
};

}  // namespace

std::span<const Option> placement_options() {
  return placement_table;
}

}  // namespace weft::mpirun
