// Reading /proc.
#include "ps/process_facts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <weft/descriptor.hpp>

namespace weft::mpirun {
namespace {

std::vector<pid_t> numbers_in(const std::string& folder) {
  std::vector<pid_t> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (const pid_t number = std::atoi(entry->path().filename().c_str()); number > 0) {
      numbers.push_back(number);
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace

std::string proc_file(pid_t pid, std::string_view name) {
  const Descriptor file(open(fmt::format("/proc/{}/{}", pid, name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> piece{};
  for (ssize_t count = 0; (count = read(file.get(), piece.data(), piece.size())) > 0;) {
    text.append(piece.data(), count);
  }
  return text;
}

std::optional<ProcessFacts> facts_of(pid_t pid) {
  // The kernel escapes a line end in the name.
  const std::string status = "\n" + proc_file(pid, "status");
  const auto field = [&](const char* label) {
    const std::string start = fmt::format("\n{}:\t", label);
    const std::size_t at = status.find(start);
    const std::string rest = at == std::string::npos ? "" : status.substr(at + start.size());
    return rest.substr(0, rest.find('\n'));
  };
  const std::string users = field("Uid");
  if (users.empty()) {
    return std::nullopt;
  }
  return ProcessFacts{.name = field("Name"),
                      .state = field("State")[0],
                      .process = std::atoi(field("Tgid").c_str()),
                      .parent = std::atoi(field("PPid").c_str()),
                      .tracer = std::atoi(field("TracerPid").c_str()),
                      .user = static_cast<uid_t>(std::atoll(users.c_str() + users.find('\t') + 1))};
}

bool has_loaded_weft(pid_t pid) {
  return proc_file(pid, "maps").find("/libmpi_abi.so") != std::string::npos;
}

std::vector<pid_t> threads_of(pid_t pid) {
  return numbers_in(fmt::format("/proc/{}/task", pid));
}

/// Not every kernel lists a process's children.
std::vector<pid_t> descendants_of(pid_t pid) {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t each : numbers_in("/proc")) {
    if (const std::optional<ProcessFacts> facts = facts_of(each)) {
      children.emplace(facts->parent, each);
    }
  }
  std::vector<pid_t> family{pid};
  for (std::size_t next = 0; next < family.size(); ++next) {
    while (const auto child = children.extract(family[next])) {
      family.push_back(child.mapped());
    }
  }
  return {family.begin() + 1, family.end()};
}

}  // namespace weft::mpirun
