// Copying the registers and the stack of every thread of some processes. A thread is halted only
// for that copy, and all slow work comes later.
#pragma once

#include <span>
#include <string>
#include <weft/descriptor.hpp>

#include "ps/fields.hpp"
#include "stacks/halt.hpp"

namespace weft::ps {

struct ThreadCapture {
  pid_t thread = 0;
  std::optional<Registers> registers{};
  /// From `start` on. It may end before the stack does, whose outer part changes least.
  std::uint64_t start = 0;
  std::vector<char> stack{};
  /// Why it was not halted, if it was not.
  std::string obstacle{};
};

struct ProcessCapture {
  pid_t pid = 0;
  /// If it is empty, `obstacle` says why.
  std::vector<ThreadCapture> threads{};
  std::string obstacle{};
  Descriptor memory{};
  /// Of its mappings, in order.
  std::vector<std::uint64_t> ends{};

  /// A thread by which /proc shows the process, since the first may have exited.
  pid_t viewer() const { return threads.front().thread; }
};

/// A thread that has not halted by the deadline is left without registers. SIGCHLD must be blocked.
std::vector<ProcessCapture> capture(std::span<const pid_t> pids, mpirun::Deadline deadline);

/// Lets go of those that have halted since.
void release_latecomers();

}  // namespace weft::ps
