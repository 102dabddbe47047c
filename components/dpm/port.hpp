// Ports. A name holds all that a client needs, so there is no daemon: where to connect, and a
// secret. The client sends the secret; the server, once it is in MPI_Comm_accept, answers with a
// welcome; and the client confirms, which shows that it has not given up meanwhile.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "sockets.hpp"

namespace weft::dpm {

class Port {
 public:
  /// It listens on this machine, and on each of `addresses` that its name has room for.
  explicit Port(const std::vector<Address>& addresses);

  const std::string& name() const { return name_; }

  /// Waits for the next client that knows the secret. Returns nothing after the deadline.
  Descriptor accept(Deadline deadline);
  /// Refuses all clients from now on, and fails an `accept` that another thread is in.
  void close();

 private:
  struct Caller {
    Descriptor socket;
    std::string greeting;
  };

  Descriptor next_client();

  std::string name_;
  std::string greeting_;  ///< What a client must say.
  std::vector<Descriptor> listeners_;
  std::list<Caller> callers_;  ///< Have not yet said it, oldest first.
  bool closed_ = false;
};

/// Waits until the port's owner accepts. Throws MPI_ERR_PORT.
Descriptor connect_to_port(const std::string& name, Deadline deadline);

/// The ways to a port from other machines. Throws MPI_ERR_PORT if the name is malformed.
std::vector<Address> remote_addresses_of(const std::string& name);
/// A port's name without its secret, for messages.
std::string describe_port(const std::string& name);

}  // namespace weft::dpm
