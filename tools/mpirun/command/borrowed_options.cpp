// Other launchers' options that ask for what Weft does anyway, or for what it lacks.
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "command/options.hpp"
#include "command/words.hpp"

namespace weft::mpirun {
namespace {

void ignore(Reading& /*in*/) {}

/// Every remote shell and scheduler that Hydra names is one that PRRTE or Slurm picks by itself.
void choose_launcher(Reading& in) {
  if (in.value == "fork") {
    in.command.parameters.push_back({"runtime_launcher", "local"});
  } else if (!has_name(list_items("ssh,rsh,slurm,srun,pbs,pbsdsh,lsf,blaunch,sge,qrsh"),
                       in.value)) {
    give_up(wrong_usage, "{} {} is not supported; use fork, ssh, slurm, pbs, lsf or sge", in.option,
            in.value);
  }
}

/// PRRTE takes ssh by itself, unless the site has chosen another.
void choose_remote_shell(Reading& in) {
  if (!in.value.empty() && in.value != "ssh") {
    in.command.prrte_parameters.push_back({"plm_ssh_agent", in.value});
  }
}

/// For our own server and its clients alike.
void set_pmix_parameter(Reading& in) {
  const Assignment variable{"PMIX_MCA_" + in.value, in.second_value};
  setenv(variable.name.c_str(), variable.value.c_str(), 1);
  in.command.environment.push_back(variable);
}

void report_pid(Reading& in) {
  const std::string line = fmt::format("{}\n", getpid());
  const bool written =
      in.value == "-" || in.value == "+"
          ? write(in.value == "-" ? STDOUT_FILENO : STDERR_FILENO, line.data(), line.size()) > 0
          : (std::ofstream(in.value) << line).flush().good();
  if (!written) {
    give_up(failed, "{}: cannot write to {}: {}", in.option, in.value, system_reason());
  }
}

void survive_deaths(Reading& in) {
  in.command.parameters.push_back({"mpi_ft_enable", "true"});
}

void choose_fault_tolerance(Reading& in) {
  const std::string value = lower_case(in.value);
  if (has_name(list_items("ulfm,mpi,yes,true,1"), value)) {
    survive_deaths(in);
  } else if (has_name(list_items("no,false,0"), value)) {
    in.command.parameters.push_back({"mpi_ft_enable", "false"});
  } else {
    give_up(wrong_usage, "{} takes ulfm or no, but not {}", in.option, in_quotes(in.value));
  }
}

constexpr Option borrowed_table[] = {
    // What these ask of other launchers, ours does anyway, or it tunes what ours does not have.
    {"allow-run-as-root,genvall,envall,export,export-all,q,quiet,v,verbose,"
     "report-state-on-timeout,disable-recovery,enable-auto-cleanup,disable-hostname-propagation,"
     "enable-hostname-propagation,disable-x,ssh,fastssh,legacy,noconf,noprefix,no-app-prefix,"
     "novm,do-not-resolve,use-regexp,fwd-mpirun-port,enable-instant-on-support,hetero-nodes,"
     "uniform-nodes,leave-session-attached,no-aggregate-help,show-progress,pmi-port,"
     "ordered-output,silent-abort",
     nothing, "", nullptr, ignore},
    {"prefix,app-prefix,pmix-prefix,app-pmix-prefix,tmpdir,personality,demux,topolib,localhost,"
     "branch-count,pmi-connect",
     one, "", nullptr, ignore},
    // The standard makes this a request, which the info key mpi_memory_alloc_kinds answers.
    {"memory-alloc-kinds", one, "", nullptr, ignore},

    {"launcher,bootstrap", one, "", nullptr, choose_launcher},
    {"localonly", nothing, "", nullptr,
     [](Reading& in) {
       in.command.parameters.push_back({"runtime_launcher", "local"});
     }},
    {"r,rsh", shell, "", nullptr, choose_remote_shell},
    {"launcher-exec,bootstrap-exec", one, "", nullptr,
     [](Reading& in) {
       in.command.prrte_parameters.push_back({"plm_ssh_agent", in.value});
     }},
    {"bootstrap-exec-args", one, "", nullptr,
     [](Reading& in) {
       in.command.prrte_parameters.push_back({"plm_ssh_args", in.value});
     }},
    {"iface", one, "NAME", "the network interface for TCP",
     [](Reading& in) {
       // The parameter is the one that has Hydra's variable for this option as a synonym.
       in.command.parameters.push_back({"HYDRA_IFACE", in.value});
     }},
    {"with-ft", one, "ulfm|no", "let the job go on when a rank dies", choose_fault_tolerance},
    {"enable-recovery,disable-auto-cleanup,dac", nothing, "", nullptr, survive_deaths},
    {"pmixmca,gpmixmca", two, "", nullptr, set_pmix_parameter},
    {"report-pid", one, "", nullptr, report_pid},
};

constexpr const char* no_restarts =
    "a dead rank is not started again; with --with-ft ulfm the program can spawn another";

constexpr Refusal refusal_table[] = {
    {"continuous,sparehosts", no_restarts},
    {"max-restarts", no_restarts, "0"},
    {"report-child-jobs-separately", "the first failure in any job decides the exit status"},

    {"xterm", "use 'xterm -e PROGRAM' as the program, or --output-filename"},
    {"debug,debugger,tv,gdb,gdba,gdb-args,stop-on-exec,stop-in-init,stop-in-app",
     "use 'xterm -e gdb PROGRAM' as the program, or attach to a rank that weft_ps shows"},
    {"gtool,gtoolfile,aps,mps,trace-imbalance,trace_imbalance,check,check-mpi,check_mpi",
     "use --profile or --mca mpi_check 1; or put the tool before the program, or load it with -x "
     "LD_PRELOAD=LIBRARY"},
    {"d,debug-devel,debug-daemons,debug-daemons-file,display-comm,display-comm-finalize,prot,show,"
     "output-proctable,report-events",
     "--explain says what is started, and how ranks reach each other"},
    {"xml,xml-file,p,parsable,parseable", "use --tag-output or --output-filename"},
    {"stream-buffering", "output is buffered by lines; put 'stdbuf -o0' before the program", "1"},
    {"s", "choose one rank to read input with --stdin, and install the program on every host", "0"},

    {"default-hostfile,hosts-group,order-nodes", "list the hosts, in order, with --hostfile"},
    {"rankmap,cf,cartofile", "use --rankfile"},
    {"slot-list", "use --cpu-list for the job's CPUs, or --rankfile for each rank's"},
    {"ppr", "use --map-by ppr:N:PART"},
    {"cpu-bind", "use --bind-to"},
    {"membind", "put numactl before the program", "none"},
    {"display-topo", "hwloc's lstopo shows a machine's parts"},
    {"do-not-launch", "use --display map, with 'true' as the program"},

    {"preload-binary,preload-files,hybrid-hosts", "put the files at the same paths on every host"},
    {"set-cwd-to-session-dir", "use --wdir"},
    {"prepend-env,append-env", "give the whole value with -x NAME=VALUE"},
    {"fwd-environment", "ranks get the whole environment, unless -genvnone is given"},
    {"enable-x", "use -x DISPLAY=HOST:0"},
    {"umask,sg,index-argv-by-rank,launch-agent", "use a wrapper script as the program"},
    {"forward-signals", "INT, TERM, HUP, QUIT, USR1, USR2, ALRM, TSTP and CONT are passed on"},
    {"spawn-timeout", "use --timeout"},
    {"rtos,runtime-options", "use --timeout, --explain or --prtemca"},
    {"am,amca,paramfile", "use --mca mca_base_param_files FILE, or --tune"},
    {"config,file", "use --app FILE, with a line '-n RANKS PROGRAM' for each program"},
    {"soft,arch,max-vm-size,pset", "use -n and --host"},
    {"rmk", "the scheduler is known by its variables", "user,slurm,pbs,lsf,sge"},
    {"dvm,hnp,report-uri,ompi-server,nameserver",
     "jobs meet through MPI_Open_port, and on one machine through MPI_Publish_name"},
    {"g,gpus-per-proc,gpu-subdevs-per-proc,gpu-support",
     "choose a GPU in a wrapper script, by $OMPI_COMM_WORLD_LOCAL_RANK", "0,false"},
    {"ilp64", "rebuild the program with integers of four bytes"},
};

}  // namespace

std::span<const Option> borrowed_options() {
  return borrowed_table;
}

std::span<const Refusal> refused_options() {
  return refusal_table;
}

}  // namespace weft::mpirun
