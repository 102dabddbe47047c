// Reading each scheduler's list of hosts, and holding a job to it.
#include "cluster/batch.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <iterator>
#include <map>
#include <memory>
#include <sstream>

#include "cluster/allocation.hpp"
#include "command/hosts.hpp"
#include "command/words.hpp"

namespace weft::mpirun {
namespace {

void add_slots(std::vector<Host>& hosts, const std::string& name, const std::string& count,
               const std::string& place) {
  check_host_name(name, place);
  if (const int slots = parse_number(count, fmt::format("{}: the slots of {}", place, name), 0);
      slots > 0) {
    add_host(hosts, {name, slots});
  }
}

Names words_in(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// A line for each slot.
std::vector<Host> read_node_file(const std::string& path) {
  std::vector<Host> hosts;
  for (const WordLine& line : read_word_lines(path)) {
    if (line.words.size() > 1 || std::ranges::count(line.words.front(), ':') == 1) {
      give_up(wrong_usage, "{}: a line holds one host's name, and nothing else", line.place);
    }
    add_slots(hosts, line.words.front(), "1", line.place);
  }
  return hosts;
}

/// "HOST SLOTS QUEUE PROCESSORS", once for each queue of a host.
std::vector<Host> read_grid_engine_file(const std::string& path) {
  std::vector<Host> hosts;
  for (const WordLine& line : read_word_lines(path)) {
    if (line.words.size() < 2) {
      give_up(wrong_usage, "{}: a line starts with 'HOST SLOTS'", line.place);
    }
    add_slots(hosts, line.words[0], line.words[1], line.place);
  }
  return hosts;
}

/// "a 2 b 4"
std::vector<Host> read_pairs(const std::string& text) {
  const Names words = words_in(text);
  if (words.size() % 2 != 0) {
    give_up(wrong_usage, "it is not a list of 'HOST SLOTS' pairs");
  }
  std::vector<Host> hosts;
  for (std::size_t index = 0; index < words.size(); index += 2) {
    add_slots(hosts, words[index], words[index + 1], fmt::format("pair {}", index / 2 + 1));
  }
  return hosts;
}

/// "a a b"
std::vector<Host> read_names(const std::string& text) {
  std::vector<Host> hosts;
  for (const std::string& name : words_in(text)) {
    add_slots(hosts, name, "1", "the list");
  }
  return hosts;
}

struct HostSource {
  const char* scheduler;
  const char* variable;
  std::vector<Host> (*read)(const std::string& value);
};

constexpr const char* pbs_variable = "PBS_NODEFILE";

/// LSF leaves out its last one for a large job.
constexpr std::array host_sources{HostSource{"PBS", pbs_variable, read_node_file},
                                  HostSource{"LSF", "LSB_MCPU_HOSTS", read_pairs},
                                  HostSource{"LSF", "LSB_DJOB_HOSTFILE", read_node_file},
                                  HostSource{"LSF", "LSB_HOSTS", read_names},
                                  HostSource{"Grid Engine", "PE_HOSTFILE", read_grid_engine_file}};

/// Finds an allocation's hosts by their short or full names.
class HostIndex {
 public:
  explicit HostIndex(const std::vector<Host>& hosts) : hosts_(hosts) {
    for (const Host& host : hosts) {
      by_short_name_.emplace(short_name(host.name), &host);
    }
  }

  const Host* find(const std::string& name) const {
    const auto [first, last] = by_short_name_.equal_range(short_name(name));
    for (auto entry = first; entry != last; ++entry) {
      if (is_same_host(entry->second->name, name)) {
        return entry->second;
      }
    }
    const auto own = is_this_machine(name)
                         ? std::ranges::find_if(hosts_, is_this_machine, &Host::name)
                         : hosts_.end();
    return own != hosts_.end() ? &*own : nullptr;
  }

 private:
  static std::string short_name(const std::string& name) {
    return lower_case(name.substr(0, name.find('.')));
  }

  const std::vector<Host>& hosts_;
  std::multimap<std::string, const Host*> by_short_name_;
};

std::string some_names(const std::vector<Host>& hosts) {
  constexpr std::size_t most = 4;
  Names names;
  for (std::size_t index = 0; index < std::min(hosts.size(), most); ++index) {
    names.push_back(hosts[index].name);
  }
  return joined(names, ", ") +
         (hosts.size() > most ? fmt::format(" and {} more", hosts.size() - most) : "");
}

/// The hosts get the scheduler's names, which its remote shell insists on.
void filter(std::vector<Host>& named, const Batch& batch, const HostIndex& index) {
  std::vector<Host> hosts;
  for (Host& host : named) {
    const Host* const allocated = index.find(host.name);
    if (allocated == nullptr) {
      give_up(wrong_usage, "'{}' is not in this {} allocation, for which {} names {}", host.name,
              batch.scheduler, batch.variable, some_names(batch.hosts));
    }
    host.name = allocated->name;
    host.slots = host.slots ? host.slots : allocated->slots;
    add_host(hosts, host);
  }
  named = std::move(hosts);
}

/// PRRTE takes all of a line but its last byte for a name.
bool is_as_pbs_writes_it(const std::string& path) {
  std::string text;
  for (const WordLine& line : read_word_lines(path)) {
    text += line.words.front() + '\n';
  }
  std::error_code ignored;
  return std::filesystem::file_size(path, ignored) == text.size() && text == file_text(path);
}

/// Flux tells a batch script nothing in variables.
std::string count_flux_nodes() {
  if (std::string nodes = variable_text("FLUX_JOB_NNODES"); !nodes.empty()) {
    return nodes;
  }
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> answer(
      popen("flux getattr size 2>/dev/null", "re"), pclose);
  std::array<char, 32> line{};
  if (!answer || std::fgets(line.data(), line.size(), answer.get()) == nullptr) {
    return "";
  }
  return joined(words_in(line.data()), " ");
}

}  // namespace

std::optional<Batch> read_batch() {
  for (const HostSource& source : host_sources) {
    const std::string value = variable_text(source.variable);
    if (value.empty()) {
      continue;
    }
    try {
      Batch batch{source.scheduler, source.variable, source.read(value)};
      if (batch.hosts.empty()) {
        give_up(wrong_usage, "it names no hosts");
      }
      return batch;
    } catch (const Failure& failure) {
      give_up(wrong_usage,
              "cannot use the {} allocation in {}: {}. To run on this machine alone, add '--mca "
              "runtime_launcher local'",
              source.scheduler, source.variable, failure.what());
    }
  }
  return std::nullopt;
}

void confine(Command& command, const Batch& batch) {
  const HostIndex index(batch.hosts);
  filter(command.hosts, batch, index);
  for (Seat& seat : command.mapping.seats) {
    seat.host = index.find(seat.host)->name;
  }
  bool needs_common_hosts = false;
  for (Program& program : command.programs) {
    filter(program.hosts, batch, index);
    needs_common_hosts |= program.hosts.empty();
  }
  if (needs_common_hosts && command.hosts.empty()) {
    command.hosts = batch.hosts;
  }
}

/// PRRTE's readers may be missing from a build, and LSF's turns a job's affinity into a mapping
/// that overrides ours. Its ways of starting daemons, LSF's and qrsh, need only the hosts' names.
/// PBS's, tm, needs their line numbers, and so PRRTE's own reading of the file.
std::vector<Assignment> prrte_parameters_for(const Batch& batch) {
  if (std::string_view(batch.variable) != pbs_variable) {
    return {{"ras", "^lsf,gridengine"}};
  }
  if (is_as_pbs_writes_it(variable_text(pbs_variable))) {
    return {};
  }
  return {{"ras", "^pbs"}, {"plm", "^tm"}};
}

bool in_flux() {
  return !variable_text("FLUX_URI").empty();
}

void require_one_flux_node() {
  if (const std::string nodes = count_flux_nodes(); nodes != "1") {
    give_up(
        wrong_usage,
        "this is a Flux allocation {}, and mpirun cannot start ranks through Flux. Use 'flux run "
        "-o pmi=pmix -n RANKS PROGRAM', or name the hosts, or add '--mca runtime_launcher "
        "local' to run on this machine alone",
        nodes.empty() ? "whose size 'flux getattr size' does not tell"
                      : fmt::format("of {} nodes", nodes));
  }
}

}  // namespace weft::mpirun
