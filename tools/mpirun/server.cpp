// The embedded PMIx server. Gets among local ranks need nothing from us.
#include "server.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pmix_server.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <weft/naming.hpp>

#include "command/hosts.hpp"
#include "mca/settings.hpp"
#include "meetings.hpp"
#include "placement/machine.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "runtime/launcher/pmix.hpp"
#include "support/immortal.hpp"
#include "support/text.hpp"

namespace weft::mpirun {
namespace {

// PMIx's upcalls carry no context of the host's.
Listener* the_listener = nullptr;
Mailbox* the_mailbox = nullptr;
/// PMIx queues an answer with no lock, so only its own thread gives them.
Immortal<Meetings> meetings;

void require(pmix_status_t status, const char* doing) {
  if (!pmix_succeeded(status)) {
    give_up(failed, "the PMIx server cannot {}: {}", doing, PMIx_Error_string(status));
  }
}

Client client_of(const pmix_proc_t* process) {
  return {process->nspace, static_cast<int>(process->rank)};
}

template <void (Listener::*Call)(const Client&)>
pmix_status_t notify(const pmix_proc_t* process, void* /*object*/, pmix_op_cbfunc_t /*done*/,
                     void* /*context*/) {
  the_mailbox->post([client = client_of(process)] { (the_listener->*Call)(client); });
  return PMIX_OPERATION_SUCCEEDED;
}

pmix_status_t abort_job(const pmix_proc_t* process, void* /*object*/, int status,
                        const char* message, pmix_proc_t* /*targets*/, std::size_t /*count*/,
                        pmix_op_cbfunc_t done, void* context) {
  the_mailbox->post(
      [client = client_of(process), status, line = std::string(message != nullptr ? message : "")] {
        the_listener->on_abort(client, status, line);
      });
  done(PMIX_SUCCESS, context);
  return PMIX_SUCCESS;
}

Program program_of(const pmix_app_t& application) {
  Program program{.ranks = application.maxprocs};
  for (char** word = application.argv; word != nullptr && *word != nullptr; ++word) {
    program.arguments.emplace_back(*word);
  }
  program.arguments.resize(std::max<std::size_t>(program.arguments.size(), 1));
  if (application.cmd != nullptr) {
    program.arguments.front() = application.cmd;
  }
  program.directory = application.cwd != nullptr ? application.cwd : "";
  for (const auto& [name, value] : read_environment(application.env)) {
    program.environment.push_back({name, value});
  }
  for (const pmix_info_t& hint : std::span(application.info, application.ninfo)) {
    if (std::strcmp(hint.key, PMIX_HOST) == 0 && hint.value.type == PMIX_STRING) {
      for (const std::string& host : list_items(hint.value.data.string)) {
        program.hosts.push_back({host.substr(0, host.find(':'))});
      }
    }
  }
  return program;
}

/// PMIx's answer to a spawn has no room for a reason, and with the new job's name in it PMIx would
/// keep that job's data in the parent for ever. So the rank looks either up afterwards, by its
/// port.
class SpawnOutcomes {
 public:
  void keep(const std::string& port, const std::string& outcome) {
    const std::lock_guard lock(mutex_);
    by_port_[port] = outcome;
  }
  std::string take(const std::string& port) {
    const std::lock_guard lock(mutex_);
    const auto entry = by_port_.extract(port);
    return entry ? entry.mapped() : "";
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> by_port_;
};
Immortal<SpawnOutcomes> spawn_outcomes;

std::string port_of(const std::vector<Program>& programs) {
  for (const Program& program : programs) {
    for (const Assignment& variable : program.environment) {
      if (variable.name == parent_port_variable) {
        return variable.value;
      }
    }
  }
  return "";
}

pmix_status_t spawn_job(const pmix_proc_t* /*process*/, const pmix_info_t* /*directives*/,
                        std::size_t /*directive_count*/, const pmix_app_t* applications,
                        std::size_t count, pmix_spawn_cbfunc_t done, void* context) {
  std::vector<Program> programs;
  for (const pmix_app_t& application : std::span(applications, count)) {
    programs.push_back(program_of(application));
  }
  const std::string port = port_of(programs);
  const SpawnAnswer answer{.started =
                               [=](const std::string& name_space) {
                                 if (integer_setting("mpi_ft_enable") != 0) {
                                   spawn_outcomes->keep(port, name_space);
                                 }
                                 done(PMIX_SUCCESS, nullptr, context);
                               },
                           .refused =
                               [=](const std::string& problem) {
                                 spawn_outcomes->keep(port, problem);
                                 done(PMIX_ERR_JOB_FAILED_TO_LAUNCH, nullptr, context);
                               }};
  the_mailbox->post([programs, answer] { the_listener->on_spawn(programs, answer); });
  return PMIX_SUCCESS;
}

void take_plea(const Client& client, std::span<const std::byte> bytes) {
  try {
    the_mailbox->post(
        [client, plea = Plea::decode(bytes)] { the_listener->on_plea(client, plea); });
  } catch (const Error&) {
    // It is from no rank of this version.
  }
}

pmix_status_t look_up(const pmix_proc_t* process, char** keys, const pmix_info_t* directives,
                      std::size_t directive_count, pmix_lookup_cbfunc_t done, void* context) {
  const std::string_view key = keys != nullptr && keys[0] != nullptr ? keys[0] : "";
  if (key == meeting_key) {
    meetings->arrive(process->nspace, static_cast<int>(process->rank), [=](bool all_have_come) {
      done(all_have_come ? PMIX_OPERATION_SUCCEEDED : PMIX_ERR_UNREACH, nullptr, 0, context);
    });
    return PMIX_SUCCESS;
  }
  if (key == plea_key) {
    take_plea(client_of(process), bytes_in({directives, directive_count}, plea_key));
    done(PMIX_OPERATION_SUCCEEDED, nullptr, 0, context);
    return PMIX_SUCCESS;
  }
  const pmix_value_t* port =
      value_in({directives, directive_count}, spawn_outcome_key, PMIX_STRING);
  if (key != spawn_outcome_key || port == nullptr || port->data.string == nullptr) {
    return PMIX_ERR_NOT_SUPPORTED;
  }
  std::string outcome = spawn_outcomes->take(port->data.string);
  pmix_pdata_t entry{.proc = *process, .value = {PMIX_STRING, {.string = outcome.data()}}};
  key.copy(entry.key, PMIX_MAX_KEYLEN);
  done(PMIX_SUCCESS, &entry, 1, context);
  return PMIX_SUCCESS;
}

/// For clients other than Weft. PMIx takes a rank that has died for one on another machine, and
/// passes us the fences that lack it, without checking that there is an upcall.
pmix_status_t refuse_fence(const pmix_proc_t* /*processes*/, std::size_t /*count*/,
                           const pmix_info_t* /*directives*/, std::size_t /*directive_count*/,
                           char* /*data*/, std::size_t /*size*/, pmix_modex_cbfunc_t done,
                           void* context) {
  done(PMIX_ERR_UNREACH, nullptr, 0, context, nullptr, nullptr);
  return PMIX_SUCCESS;
}

/// PMIx reads a new connection's greeting with a blocking call, on its only thread, so a local
/// process that connects and says nothing would stall the job. Connections inherit these options.
void guard_listening_socket(const std::vector<int>& opened_before) {
  for (const int socket : open_descriptors()) {
    int listening = 0;
    socklen_t size = sizeof listening;
    if (std::find(opened_before.begin(), opened_before.end(), socket) == opened_before.end() &&
        getsockopt(socket, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) == 0 && listening != 0) {
      const int seconds_unseen = 3600;
      const timeval patience{.tv_usec = 100'000};
      const int on = 1;
      setsockopt(socket, IPPROTO_TCP, TCP_DEFER_ACCEPT, &seconds_unseen, sizeof seconds_unseen);
      setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
      setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    }
  }
}

/// PMIx's compact form of a list of hosts or ranks.
void add_map(PmixInfo& facts, const char* key, const std::string& list,
             pmix_status_t (*generate)(const char*, char**)) {
  char* map = nullptr;
  require(generate(list.c_str(), &map), "describe a job");
  facts.add(key, map, PMIX_REGEX);
  std::free(map);
}

/// PMIx may read an event's source and details until it calls back. Then `sequel` runs, on its
/// thread.
void raise_fates_event(pmix_data_range_t range, PmixInfo details, std::function<void()> sequel) {
  struct Event {
    pmix_proc_t source;
    PmixInfo details;
    std::function<void()> sequel;
  };
  details.flag(PMIX_EVENT_NON_DEFAULT).flag(PMIX_EVENT_DO_NOT_CACHE);
  auto* event = new Event{pmix_process("weft-warden", 0), std::move(details), std::move(sequel)};
  const auto end = [](pmix_status_t /*status*/, void* self) {
    std::unique_ptr<Event>(static_cast<Event*>(self))->sequel();
  };
  if (PMIx_Notify_event(fates_event, &event->source, range, event->details.data(),
                        event->details.size(), end, event) != PMIX_SUCCESS) {
    delete event;
  }
}

}  // namespace

void start_server(Listener& listener, Mailbox& mailbox) {
  the_listener = &listener;
  the_mailbox = &mailbox;
  static pmix_server_module_t upcalls = {
      .client_connected = notify<&Listener::on_connected>,
      .client_finalized = notify<&Listener::on_finalized>,
      .abort = abort_job,
      .fence_nb = refuse_fence,
      .lookup = look_up,
      .spawn = spawn_job,
  };

  // The other stores start slowly, and leave files behind if we are killed.
  setenv("PMIX_MCA_gds", "hash", 1);
  // The usual check compares our uid with one that the client merely states, and so keeps out only
  // honest ranks that have another uid in their user namespace. A job's name is its secret.
  setenv("PMIX_MCA_psec", "none", 0);
  // Given no topology, PMIx would discover every device. Ranks never see this one.
  const Topology placeholder = synthetic_topology("pu:1");
  std::string source = "hwloc";
  const pmix_topology_t topology{source.data(), placeholder.get()};
  // PMIx goes on using the copy that is in here.
  static PmixInfo settings;
  settings.add(PMIX_TOPOLOGY2, &topology, PMIX_TOPO);
  settings.text(PMIX_HOSTNAME, own_host_name());
  // News of a death may go to a rank that has just died too, and PMIx would print that it failed.
  constexpr const char* own_output = "PMIX_OUTPUT_STDERR_FD";
  const bool silenced = integer_setting("mpi_ft_enable") != 0 && getenv(own_output) == nullptr;
  if (silenced) {
    setenv(own_output, std::to_string(open("/dev/null", O_WRONLY | O_CLOEXEC)).c_str(), 1);
  }
  const std::vector<int> opened_before = open_descriptors();
  const pmix_status_t status = PMIx_server_init(&upcalls, settings.data(), settings.size());
  if (silenced) {
    unsetenv(own_output);
  }
  if (status != PMIX_SUCCESS) {
    give_up(failed, "cannot start the PMIx server ({}); is the loopback interface up?",
            PMIx_Error_string(status));
  }
  guard_listening_socket(opened_before);
}

void tell_fates(std::span<const Fate> fates, const Client* hearer) {
  // A rank that connects later asks for what it has missed.
  PmixInfo details;
  details.bytes(fates_key, encode_fates(fates));
  if (hearer != nullptr) {
    const pmix_proc_t process = pmix_process(hearer->name_space, hearer->rank);
    details.add(PMIX_EVENT_CUSTOM_RANGE, &process, PMIX_PROC);
  }
  raise_fates_event(hearer != nullptr ? PMIX_RANGE_CUSTOM : PMIX_RANGE_LOCAL, std::move(details),
                    [] {});
}

Namespace::Namespace(const std::vector<int>& program_of_rank, int universe_size)
    : name_("weft-" + random_token()) {
  const auto ranks = static_cast<std::uint32_t>(program_of_rank.size());
  PmixInfo facts;
  facts.number(PMIX_JOB_SIZE, ranks).number(PMIX_UNIV_SIZE, universe_size).number(meeting_key, 1);
  std::string list;
  for (pmix_rank_t rank = 0; rank < ranks; ++rank) {
    list += fmt::format("{}{}", rank == 0 ? "" : ",", rank);
    PmixInfo own;
    own.add(PMIX_RANK, &rank, PMIX_PROC_RANK).number(PMIX_APPNUM, program_of_rank[rank]);
    const pmix_data_array_t array{PMIX_INFO, own.size(), own.data()};
    facts.add(PMIX_PROC_DATA, &array, PMIX_DATA_ARRAY);
  }
  add_map(facts, PMIX_NODE_MAP, own_host_name(), PMIx_generate_regex);
  add_map(facts, PMIX_PROC_MAP, list, PMIx_generate_ppn);
  require(PMIx_server_register_nspace(pmix_process(name_, 0).nspace, static_cast<int>(ranks),
                                      facts.data(), facts.size(), nullptr, nullptr),
          "register a job");
  meetings->add_job(name_, ranks);
}

Namespace::~Namespace() {
  // With a callback, this does not wait.
  PMIx_server_deregister_nspace(
      pmix_process(name_, 0).nspace,
      [](pmix_status_t, void* context) {
        const std::unique_ptr<std::string> name(static_cast<std::string*>(context));
        meetings->remove_job(*name);
      },
      std::make_unique<std::string>(name_).release());
}

/// An event that nobody hears is the way onto PMIx's thread.
void Namespace::note_death(int rank) const {
  raise_fates_event(PMIX_RANGE_PROC_LOCAL, {},
                    [name = name_, rank] { meetings->note_death(name, rank); });
}

Environment Namespace::admit(int rank) const {
  const pmix_proc_t process = pmix_process(name_, rank);
  require(PMIx_server_register_client(&process, geteuid(), getegid(), nullptr, nullptr, nullptr),
          "register a rank");
  char** variables = nullptr;
  require(PMIx_server_setup_fork(&process, &variables), "prepare a rank");
  Environment environment = read_environment(variables);
  PMIX_ARGV_FREE(variables);
  return environment;
}

}  // namespace weft::mpirun
