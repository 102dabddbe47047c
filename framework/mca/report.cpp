// Every line that the library prints, and the end of a job that cannot go on.
#include "mca/report.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "mca/components/registry.hpp"
#include "support/spare_memory.hpp"

namespace weft {
namespace {

constinit std::atomic<int> reporting_rank = -1;
constinit std::atomic<JobEnder> job_ender = nullptr;
constinit std::atomic<pid_t> ending_thread = 0;

std::string labelled(std::string_view text) {
  const int rank = reporting_rank;
  return rank < 0 ? fmt::format("weft: {}", text) : fmt::format("weft: rank {}: {}", rank, text);
}

/// One write, so that the lines of several ranks do not mix.
void print_line(std::string line) {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t written = write(STDERR_FILENO, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno != EINTR) {
      return;
    }
  }
}

/// Never throws for a bad value, which is the audit's to report.
std::int64_t reporting_level(std::string_view name) {
  const Parameter* parameter = process_registry().find(name);
  return parameter == nullptr ? 0 : parameter->value.number;
}

/// Saves what the program has printed, unless another thread is stuck while holding the stream.
void flush_if_free(std::FILE* stream) {
  if (ftrylockfile(stream) == 0) {
    std::fflush(stream);
    funlockfile(stream);
  }
}

}  // namespace

void set_reporting_rank(int rank) {
  reporting_rank = rank;
}

bool speaks_for_job() {
  return reporting_rank <= 0;
}

void warn(std::string_view text) {
  print_line(labelled(text));
}

void trace(std::string_view framework, int level, std::string_view text) {
  if (reporting_level(fmt::format("{}_base_verbose", framework)) >= level) {
    warn(fmt::format("{}: {}", framework, text));
  }
}

bool explaining() {
  static const bool on = reporting_level("mca_base_explain") != 0;
  return on;
}

void explain(std::string_view text) {
  if (explaining()) {
    warn(text);
  }
}

void set_job_ender(JobEnder ender) {
  job_ender = ender;
}

void fatal(int status, std::string_view text) {
  pid_t first = 0;
  const bool is_first = ending_thread.compare_exchange_strong(first, gettid());
  while (!is_first && first != gettid()) {
    pause();
  }
  release_spare_memory();
  flush_if_free(stdout);
  flush_if_free(stderr);
  const std::string line = labelled(text);
  if (const JobEnder ender = job_ender; ender != nullptr && is_first) {
    ender(status, line.c_str());
  }
  print_line(line);
  // Only the low byte reaches the parent, and a failure must not look like success.
  _exit(status != 0 && status % 256 == 0 ? 1 : status);
}

}  // namespace weft
