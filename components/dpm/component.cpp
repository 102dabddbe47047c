// dpm_socket as the core sees it: its parameters, its table, and the ports that are open.
#include <fcntl.h>
#include <net/if.h>
#include <weft/dpm.h>
#include <weft/services/parameters.h>

#include <cmath>
#include <cstdlib>
#include <map>
#include <memory>
#include <weft/plugin.hpp>

#include "bridge.hpp"
#include "hints.hpp"
#include "names.hpp"
#include "port.hpp"
#include "spawn.hpp"

namespace weft::dpm {
namespace {

struct State {
  /// Shared with a thread that is accepting.
  std::map<std::string, std::shared_ptr<Port>> ports;
  Names names;
};
constinit State* state = nullptr;

/// Whoever keeps UCX to certain interfaces means ports to stay there too.
std::string chosen_interfaces() {
  std::string chosen = host->parameters->text("dpm_socket_interfaces");
  const char* devices = std::getenv("UCX_NET_DEVICES");
  if (chosen.empty() && devices != nullptr) {
    const std::string list = devices;
    chosen = if_nametoindex(list.substr(0, list.find(',')).c_str()) != 0 ? list : "";
  }
  return chosen;
}

/// A name that was kept in a file may have gained a line end.
std::string without_blanks(const std::string& name) {
  const std::size_t first = std::min(name.find_first_not_of(" \t\r\n"), name.size());
  return name.substr(first, name.find_last_not_of(" \t\r\n") + 1 - first);
}

/// `seconds` stands unless a hint says otherwise. With 0 there is no limit.
Deadline deadline_from(const weft_dpm_hint* hints, double seconds) {
  if (const char* text = find_hint(hints, "timeout")) {
    char* end = nullptr;
    seconds = std::strtod(text, &end);
    if (end == text || *end != '\0' || std::isnan(seconds) || seconds < 0) {
      fail(WEFT_ERR_INFO_VALUE, "the hint 'timeout' takes seconds, not '{}'", text);
    }
  }
  constexpr double as_good_as_forever = 1e9;
  if (seconds == 0 || seconds > as_good_as_forever) {
    return std::nullopt;
  }
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

std::shared_ptr<Port> own_port(const char* name) {
  const auto found = state->ports.find(without_blanks(name));
  if (found == state->ports.end()) {
    fail(WEFT_ERR_PORT, "'{}' is not a port that this process has open", describe_port(name));
  }
  return found->second;
}

void copy_port_name(const std::string& name, char* destination) {
  destination[name.copy(destination, WEFT_PORT_NAME_SIZE - 1)] = '\0';
}

weft_status open_port(const weft_dpm_hint* /*hints*/, char* name) {
  return guarded([&] {
    const auto port = std::make_shared<Port>(network_addresses(chosen_interfaces()));
    state->ports.emplace(port->name(), port);
    copy_port_name(port->name(), name);
  });
}

weft_status close_port(const char* name) {
  return guarded([&] {
    const std::shared_ptr<Port> port = own_port(name);
    port->close();
    state->ports.erase(port->name());
  });
}

weft_status meet(weft_communicator* local, int root, int error_class, weft_communicator** joined,
                 const std::function<Descriptor()>& reach) {
  return guarded([&] {
    *joined = join_over_socket(local, root, error_class, Afterwards::keep_as_lifeline, reach);
  });
}

weft_status accept(weft_communicator* local, int root, const char* name, const weft_dpm_hint* hints,
                   weft_communicator** joined) {
  return meet(local, root, WEFT_ERR_PORT, joined, [&] {
    Descriptor client = own_port(name)->accept(deadline_from(hints, 0));
    if (!client) {
      fail(WEFT_ERR_PORT, "no client connected to the port {} within the timeout",
           describe_port(name));
    }
    return client;
  });
}

weft_status connect(weft_communicator* local, int root, const char* name,
                    const weft_dpm_hint* hints, weft_communicator** joined) {
  return meet(local, root, WEFT_ERR_PORT, joined, [&] {
    return connect_to_port(
        without_blanks(name),
        deadline_from(hints, host->parameters->integer("dpm_socket_connect_timeout")));
  });
}

weft_status spawn(weft_communicator* local, int root, const weft_dpm_command* commands,
                  std::size_t count, weft_communicator** joined) {
  return meet(local, root, WEFT_ERR_SPAWN, joined, [&] {
    const bool remotely = host->dynamic->spawns_remotely() != 0;
    return start_children(
        {commands, count},
        remotely ? network_addresses(chosen_interfaces()) : std::vector<Address>(),
        std::chrono::seconds(host->parameters->integer("dpm_socket_spawn_timeout")));
  });
}

weft_status join_parent(weft_communicator* world, const char* port, weft_communicator** joined) {
  const weft_status status =
      meet(world, 0, WEFT_ERR_SPAWN, joined, [&] { return connect_to_port(port, {}); });
  if (status == WEFT_OK) {
    return status;
  }
  // The parents have most likely died, and this class has the launcher look for that.
  const std::string reason = host->report->reason();
  return host->report->fail(WEFT_ERR_PROC_ABORTED, reason.c_str());
}

/// The program's socket, once the other end has shown that it is in MPI_Comm_join too.
Descriptor borrow_socket(int socket) {
  constexpr std::string_view greeting = "weft:join";
  int type = 0;
  socklen_t size = sizeof type;
  const bool is_stream =
      getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM;
  const bool is_sent = is_stream && send_short(socket, greeting);
  const bool is_closed = is_stream && !is_sent && (errno == EPIPE || errno == ECONNRESET);
  if (!is_sent && !(is_closed && outlives_deaths())) {
    fail(WEFT_ERR_ARG, "descriptor {} is not a connected stream socket", socket);
  }
  std::string answer;
  const Reading reading = is_sent ? await_bytes(socket, answer, greeting.size(), {},
                                                "the other end of the socket to join")
                                  : Reading::ended;
  if (reading == Reading::ended && outlives_deaths()) {
    fail(WEFT_ERR_PROC_ABORTED, "the process at the other end of the socket has gone");
  }
  if (answer != greeting) {
    fail(WEFT_ERR_OTHER,
         "the other end of the socket did not call MPI_Comm_join, or the socket "
         "held unread data");
  }
  return Descriptor(fcntl(socket, F_DUPFD_CLOEXEC, 0));
}

weft_status join(weft_communicator* self, int socket, weft_communicator** joined) {
  return guarded([&] {
    *joined = join_over_socket(self, 0, WEFT_ERR_OTHER, Afterwards::leave_alone,
                               [&] { return borrow_socket(socket); });
  });
}

constexpr weft_dpm table{
    .size = sizeof(weft_dpm),
    .open_port = open_port,
    .close_port = close_port,
    .accept = accept,
    .connect = connect,
    .spawn = spawn,
    .join_parent = join_parent,
    .join = join,
    .publish =
        [](const char* service, const char* port) {
          return guarded([&] { state->names.publish(service, port); });
        },
    .lookup =
        [](const char* service, char* port) {
          return guarded([&] { copy_port_name(Names::lookup(service), port); });
        },
    .unpublish =
        [](const char* service, const char* port) {
          return guarded([&] { state->names.unpublish(service, port); });
        }};

constexpr weft_parameter parameters[] = {
    {.name = "interfaces",
     .type = WEFT_PARAMETER_TEXT,
     .level = 3,
     .default_value = "",
     .help = "The network interfaces on which ports listen, separated by commas; lo keeps them to "
             "this machine. If empty: those that UCX_NET_DEVICES names, or else all"},
    {.name = "connect_timeout",
     .type = WEFT_PARAMETER_INTEGER,
     .level = 3,
     .default_value = "600",
     .help = "The seconds that a connect waits for its accept, if no hint says; 0 for no limit"},
    {.name = "spawn_timeout",
     .type = WEFT_PARAMETER_INTEGER,
     .level = 3,
     .default_value = "120",
     .help = "The seconds that spawned ranks have to connect, once the launcher has started them",
     .minimum = 1,
     .maximum = 1'000'000}};

constexpr weft_component component{
    .size = sizeof(weft_component),
    .base_version = WEFT_BASE_VERSION,
    .framework_version = WEFT_DPM_VERSION,
    .version = {1, 0, 0},
    .framework = "dpm",
    .name = "socket",
    .summary = "Spawns through the launcher, and connects jobs over sockets with no daemon",
    .priority = 50,
    .parameters = parameters,
    .parameter_count = std::size(parameters),
    .table = &table,
    .open = [](const weft_host* services) {
      return with_host(services, [] { state = new State; });
    }};

}  // namespace
}  // namespace weft::dpm

const weft_component* weft_describe_component() {
  return &weft::dpm::component;
}
