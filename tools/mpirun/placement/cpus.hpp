// Sets of CPUs, by the system's numbers.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <vector>

namespace weft::mpirun {

/// In ascending order, and each once.
using Cpus = std::vector<int>;

/// The CPUs that a process may run on; by default this one.
Cpus allowed_cpus(pid_t process = 0);
void bind_this_process(const Cpus& cpus);

Cpus as_cpus(std::vector<int> numbers);
Cpus common_cpus(const Cpus& one, const Cpus& other);
Cpus all_cpus_of(std::span<const Cpus> parts);
bool holds(const Cpus& part, int cpu);

/// As "0-3,8".
std::string describe(const Cpus& cpus);

}  // namespace weft::mpirun
