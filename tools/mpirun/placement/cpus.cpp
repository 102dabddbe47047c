// Sets of CPUs, and the system's masks.
#include "placement/cpus.hpp"

#include <sched.h>

#include <algorithm>
#include <iterator>

#include "command/command.hpp"

namespace weft::mpirun {

Cpus allowed_cpus(pid_t process) {
  // Enough for the largest machine that Linux supports.
  std::vector<cpu_set_t> mask(8);
  const std::size_t size = mask.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(process, size, mask.data()) != 0) {
    give_up(failed, "cannot learn which CPUs may be used: {}", system_reason());
  }
  Cpus cpus;
  for (std::size_t cpu = 0; cpu < size * 8; ++cpu) {
    if (CPU_ISSET_S(cpu, size, mask.data())) {
      cpus.push_back(static_cast<int>(cpu));
    }
  }
  return cpus;
}

void bind_this_process(const Cpus& cpus) {
  std::vector<cpu_set_t> mask(cpus.back() / CPU_SETSIZE + 1);
  const std::size_t size = mask.size() * sizeof(cpu_set_t);
  for (const int cpu : cpus) {
    CPU_SET_S(cpu, size, mask.data());
  }
  if (sched_setaffinity(0, size, mask.data()) != 0) {
    give_up(failed, "cannot bind to CPUs {}: {}", describe(cpus), system_reason());
  }
}

Cpus as_cpus(std::vector<int> numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

Cpus common_cpus(const Cpus& one, const Cpus& other) {
  Cpus common;
  std::ranges::set_intersection(one, other, std::back_inserter(common));
  return common;
}

Cpus all_cpus_of(std::span<const Cpus> parts) {
  std::vector<int> numbers;
  for (const Cpus& part : parts) {
    numbers.insert(numbers.end(), part.begin(), part.end());
  }
  return as_cpus(std::move(numbers));
}

bool holds(const Cpus& part, int cpu) {
  return std::ranges::binary_search(part, cpu);
}

std::string describe(const Cpus& cpus) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) {
      ++last;
    }
    text += fmt::format("{}{}", first > 0 ? "," : "", cpus[first]);
    text += last > first ? fmt::format("-{}", cpus[last]) : "";
  }
  return text;
}

}  // namespace weft::mpirun
