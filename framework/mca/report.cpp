// Every line that the library prints.
#include "mca/report.hpp"

#include <unistd.h>

#include <atomic>

#include "mca/components/registry.hpp"

namespace weft {
namespace {

constinit std::atomic<int> reporting_rank = -1;

/// Never throws for a bad value, which is the audit's to report.
std::int64_t reporting_level(std::string_view name) {
  const Parameter* parameter = process_registry().find(name);
  return parameter == nullptr ? 0 : parameter->value.number;
}

}  // namespace

void set_reporting_rank(int rank) {
  reporting_rank = rank;
}

bool speaks_for_job() {
  return reporting_rank <= 0;
}

std::string labelled(std::string_view text) {
  const int rank = reporting_rank;
  return rank < 0 ? fmt::format("weft: {}", text) : fmt::format("weft: rank {}: {}", rank, text);
}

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

}  // namespace weft
