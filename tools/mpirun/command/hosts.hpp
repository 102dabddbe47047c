// Host lists and host files, in Open MPI's and MPICH's forms.
#pragma once

#include <string>
#include <vector>

#include "command/command.hpp"

namespace weft::mpirun {

/// How ranks take a list: each host's slots together, as under Open MPI, or entry by entry and
/// round again, as under Hydra.
enum class Filling { by_host, as_written };

/// Throws a Failure that starts with `place` unless it is one.
void check_host_name(const std::string& name, const std::string& place);

/// A name that is there already gains the slots.
void add_host(std::vector<Host>& hosts, Host host);

/// The N of "+nN", which stands for the Nth host of the job or its allocation.
std::optional<int> relative_index(const std::string& name);

/// Appends "a:2,b". A name with no count stands for one slot.
void add_host_list(std::vector<Host>& hosts, const std::string& list,
                   Filling order = Filling::by_host);

/// Appends a host for each line of "host slots=N" or "host:N". A file with the first form is Open
/// MPI's, whatever `order` says.
void add_host_file(std::vector<Host>& hosts, const std::string& path,
                   Filling order = Filling::by_host);

/// The hosts that a program may use; none for any of the allocation's.
inline const std::vector<Host>& hosts_of(const Program& program, const Command& command) {
  return program.hosts.empty() ? command.hosts : program.hosts;
}

/// The job's hosts and then each program's, with repeats.
std::vector<Host> named_hosts(const Command& command);

/// The sum of the hosts' slots, if there are hosts and each has a count.
std::optional<long> known_slots(const std::vector<Host>& hosts);

std::string own_host_name();

/// Either may be the short form of the other.
bool is_same_host(const std::string& one, const std::string& other);

/// Judges by our own name and addresses, and never asks the resolver.
bool is_this_machine(const std::string& name);

}  // namespace weft::mpirun
