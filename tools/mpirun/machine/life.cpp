// Reading the flags of a process's threads from /proc.
#include "machine/life.hpp"

#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

namespace weft::mpirun {
namespace {

/// PF_EXITING and PF_SIGNALED, of the kernel's include/linux/sched.h.
constexpr unsigned long exiting_flag = 0x4;
constexpr unsigned long signalled_flag = 0x400;

/// As proc(5) numbers them.
constexpr std::size_t state_field = 3;
constexpr std::size_t flags_field = 9;
constexpr std::size_t pending_signals_field = 31;

enum class ThreadLife { alive, exiting, killed };

ThreadLife life_of_thread(const std::filesystem::path& folder) {
  std::stringstream text;
  text << std::ifstream(folder / "stat").rdbuf();
  // The name, which comes before the state, may hold any character.
  std::istringstream rest(text.str().substr(text.str().rfind(')') + 1));
  const std::vector<std::string> fields{std::istream_iterator<std::string>(rest), {}};
  if (fields.size() <= pending_signals_field - state_field) {
    return ThreadLife::exiting;  // It has gone since it was listed.
  }
  const auto number = [&](std::size_t field) {
    return std::strtoul(fields[field - state_field].c_str(), nullptr, 10);
  };
  if ((number(flags_field) & signalled_flag) != 0 ||
      (number(pending_signals_field) & 1UL << (SIGKILL - 1)) != 0) {
    return ThreadLife::killed;
  }
  return (number(flags_field) & exiting_flag) != 0 || fields.front() == "Z" ? ThreadLife::exiting
                                                                            : ThreadLife::alive;
}

}  // namespace

/// A thread may exit alone, even the first. The kernel kills one only with all the others.
Life life_of(pid_t pid) {
  Life life = Life::unseen;
  std::error_code error;
  for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", pid), error), end;
       !error && thread != end; thread.increment(error)) {
    const ThreadLife own = life_of_thread(thread->path());
    if (own == ThreadLife::killed) {
      return Life::exiting;
    }
    life = own == ThreadLife::alive || life == Life::alive ? Life::alive : Life::exiting;
  }
  return life;
}

}  // namespace weft::mpirun
