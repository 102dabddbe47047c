// Finding the CPUs that a user names outright.
#include "placement/lists.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "command/policies.hpp"
#include "command/words.hpp"
#include "placement/rank_file.hpp"

namespace weft::mpirun {
namespace {

/// `what` names the list in a message.
Cpus usable_cpus(const Machine& machine, const std::vector<int>& numbers, std::string_view what) {
  Cpus cpus = as_cpus(numbers);
  Cpus missing;
  std::ranges::set_difference(cpus, machine.usable(), std::back_inserter(missing));
  if (!missing.empty()) {
    give_up(wrong_usage, "{}: none of the CPUs {} may be used; those that may are {}", what,
            describe(missing), describe(machine.usable()));
  }
  return cpus;
}

/// A machine's cores and packages by hwloc's logical numbers. `what` names the list in a message.
class NumberedCores {
 public:
  NumberedCores(const Machine& machine, const Binding& binding, std::string what)
      : machine_(machine),
        unit_(binding.threads_are_cores ? Level::hardware_thread : Level::core),
        what_(std::move(what)),
        cores_(machine.numbered_parts(unit_)) {
    if (!machine.is_known()) {
      give_up(wrong_usage,
              "{}: hwloc does not describe this machine, so its cores have no numbers; --bind-to "
              "user:LIST takes the system's",
              what_);
    }
  }

  Cpus core(int number) const { return pick(cores_, number, unit_, "the machine"); }

  Cpus chosen(const CoreChoice& choice) const {
    std::vector<Cpus> cores = cores_;
    std::string owner = "the machine";
    Cpus whole = machine_.usable();
    if (choice.package) {
      const std::vector<Cpus> packages = machine_.numbered_parts(Level::package);
      whole = pick(packages, *choice.package, Level::package, owner);
      owner = fmt::format("package {}", *choice.package);
      std::erase_if(cores,
                    [&](const Cpus& core) { return !holds(packages[*choice.package], core[0]); });
    }
    std::vector<Cpus> picked;
    picked.reserve(choice.cores.size());
    for (const int number : choice.cores) {
      picked.push_back(pick(cores, number, unit_, owner));
    }
    return picked.empty() ? whole : all_cpus_of(picked);
  }

 private:
  Cpus pick(const std::vector<Cpus>& parts, int number, Level level, std::string_view owner) const {
    if (std::cmp_greater_equal(number, parts.size())) {
      give_up(wrong_usage, "{}: there is no {} {}; {} has {}, counted from 0", what_,
              name_of(level), number, owner, parts.size());
    }
    Cpus cpus = common_cpus(parts[number], machine_.usable());
    if (cpus.empty()) {
      give_up(wrong_usage, "{}: {} {} of {} has the CPUs {}, but only {} may be used", what_,
              name_of(level), number, owner, describe(parts[number]), describe(machine_.usable()));
    }
    return cpus;
  }

  const Machine& machine_;
  Level unit_;
  std::string what_;
  std::vector<Cpus> cores_;
};

std::vector<Cpus> cores_of_list(const Machine& machine, const Binding& binding) {
  if (binding.cpu_list.empty()) {
    give_up(wrong_usage, "the cores are not listed; add --cpu-list LIST or --map-by pe-list=LIST");
  }
  const NumberedCores numbered(machine, binding, "the list " + binding.cpu_list);
  std::vector<Cpus> cores;
  for (const int number : parse_number_list(binding.cpu_list, "a list of cores")) {
    cores.push_back(numbered.core(number));
  }
  return cores;
}

}  // namespace

void keep_to_list(Machine& machine, const Binding& binding) {
  if (binding.list_counts_cores) {
    machine.keep_only(all_cpus_of(cores_of_list(machine, binding)));
  } else if (!binding.cpu_list.empty()) {
    machine.keep_only(usable_cpus(machine, parse_number_list(binding.cpu_list, "a list of CPUs"),
                                  "the list " + binding.cpu_list));
  }
}

bool has_slot_lists(const Command& command) {
  return command.mapping.source == Mapping::Source::rank_file && !command.binding.none;
}

bool lists_each_rank(const Binding& binding) {
  return binding.list_is_ordered || binding.by_cpu_number || !binding.user_list.empty();
}

std::vector<Cpus> listed_cpus(const Machine& machine, const Command& command) {
  const Binding& binding = command.binding;
  std::vector<Cpus> ranks;
  for (const std::vector<int>& numbers : binding.user_list) {
    ranks.push_back(usable_cpus(machine, numbers, binding.text));
  }
  if (!ranks.empty()) {
    return ranks;
  }

  std::vector<Cpus> units;
  if (binding.by_cpu_number) {
    for (const int cpu : machine.usable()) {
      units.push_back({cpu});
    }
  } else {
    units = cores_of_list(machine, binding);
  }
  const std::size_t width = command.mapping.cores_per_rank.value_or(1);
  for (std::size_t first = 0; first + width <= units.size(); first += width) {
    ranks.push_back(all_cpus_of(std::span(units).subspan(first, width)));
  }
  if (ranks.empty()) {
    give_up(wrong_usage, "PE={} is more than the list's {}", width, units.size());
  }
  return ranks;
}

Cpus cpus_of_slot(const Machine& machine, const Binding& binding, const std::string& slot_list,
                  int rank) {
  const NumberedCores numbered(machine, binding, fmt::format("rank {}, slot={}", rank, slot_list));
  std::vector<Cpus> parts;
  for (const CoreChoice& choice : parse_slot_list(slot_list)) {
    parts.push_back(numbered.chosen(choice));
  }
  return all_cpus_of(parts);
}

}  // namespace weft::mpirun
