// Host lists and host files, in Open MPI's and MPICH's forms.
#pragma once

#include <string>
#include <vector>

#include "command/command.hpp"

namespace weft::mpirun {

/// Adds "a:2,b". A name with no count stands for one slot.
void add_host_list(std::vector<Host>& hosts, const std::string& list);

/// Adds lines of "host slots=N" or "host:N". A name that appears once, with no count, has none.
void add_host_file(std::vector<Host>& hosts, const std::string& path);

std::string own_host_name();

/// Judges by our own name and addresses, and never asks the resolver.
bool is_this_machine(const std::string& name);

}  // namespace weft::mpirun
