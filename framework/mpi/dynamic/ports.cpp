// Ports, the names under which they are published, and joining other groups through them.
#include <cstring>
#include <map>
#include <set>
#include <weft/plugin.hpp>

#include "calls/dynamic.hpp"
#include "mca/answers.hpp"
#include "mpi/communicator/strangers.hpp"
#include "mpi/dynamic/component.hpp"
#include "mpi/dynamic/lifecycle.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// What the program has left open or published, and finalizing must take back.
struct Owed {
  std::set<std::string> ports;
  std::map<std::string, std::string> services;
};
Immortal<Owed> owed;

/// Accept or connect.
void meet_at_port(decltype(weft_dpm::accept) entry, const char* port, MPI_Info info, int root,
                  Communicator& local, MPI_Comm& made) {
  made = MPI_COMM_NULL;
  const Ref<Communicator> held(&local);
  may_know_strangers = true;
  Ref<Info> hints;
  check_at_root(local, root, [&] {
    if (port == nullptr) {
      fail(MPI_ERR_ARG, "port_name is NULL at the root");
    }
    hints = Info::copy_of(Info::from_optional(info));
    return Parcel();
  });
  made = hints ? join_by(entry, &local, root, port, hints_of(hints.get()).data())
               : join_by(entry, &local, root, nullptr, nullptr);
}

void require_terminated(const char* port, const void* entry) {
  if (strnlen(port, WEFT_PORT_NAME_SIZE) == WEFT_PORT_NAME_SIZE) {
    fail_result(entry, "a port name with no end");
  }
}

}  // namespace

void close_ports() {
  for (const auto& [service, port] : std::exchange(owed->services, {})) {
    dpm_component().unpublish(service.c_str(), port.c_str());
  }
  for (const std::string& port : std::exchange(owed->ports, {})) {
    dpm_component().close_port(port.c_str());
  }
}

void calls::open_port(const Info* info, char* port_name) {
  call_entry(dpm_component().open_port, hints_of(info).data(), port_name);
  require_terminated(port_name, address_of(dpm_component().open_port));
  owed->ports.insert(port_name);
}

void calls::close_port(const char* port_name) {
  call_entry(dpm_component().close_port, port_name);
  owed->ports.erase(port_name);
}

void calls::comm_accept(const char* port_name, MPI_Info info, int root, Communicator& local,
                        MPI_Comm& made) {
  meet_at_port(dpm_component().accept, port_name, info, root, local, made);
}

void calls::comm_connect(const char* port_name, MPI_Info info, int root, Communicator& local,
                         MPI_Comm& made) {
  meet_at_port(dpm_component().connect, port_name, info, root, local, made);
}

void calls::comm_join(int socket, MPI_Comm& made) {
  made = MPI_COMM_NULL;
  may_know_strangers = true;
  made = join_by(dpm_component().join, &Communicator::self(), socket);
}

void calls::publish_name(const char* service_name, const Info* /*info*/, const char* port_name) {
  call_entry(dpm_component().publish, service_name, port_name);
  owed->services[service_name] = port_name;
}

void calls::lookup_name(const char* service_name, const Info* /*info*/, char* port_name) {
  call_entry(dpm_component().lookup, service_name, port_name);
  require_terminated(port_name, address_of(dpm_component().lookup));
}

void calls::unpublish_name(const char* service_name, const Info* /*info*/, const char* port_name) {
  call_entry(dpm_component().unpublish, service_name, port_name);
  owed->services.erase(service_name);
}

}  // namespace weft
