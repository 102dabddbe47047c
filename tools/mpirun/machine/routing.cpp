// Filling in labels and file names.
#include "machine/routing.hpp"

#include <unistd.h>

#include <ctime>
#include <filesystem>

#include "command/hosts.hpp"
#include "support/text.hpp"

namespace weft::mpirun {
namespace {

std::string date(const std::tm& time, bool numeric) {
  std::array<char, 64> text{};
  numeric ? std::strftime(text.data(), text.size(), "%F %T", &time)
          : std::strftime(text.data(), text.size(), "%a %b %e %T %Y", &time);
  return text.data();
}

}  // namespace

Routing::Routing(const OutputPlan& plan)
    : plan_(plan),
      own_host_(own_host_name()),
      name_of_jobs_(
          fmt::format("prterun-{}-{}", own_host_.substr(0, own_host_.find('.')), getpid())) {
  for (const std::string& format : plan.files) {
    const auto folder = std::filesystem::path(format.substr(0, format.find_first_of("{}")));
    std::error_code error;
    if (folder.has_parent_path()) {
      std::filesystem::create_directories(folder.parent_path(), error);
    }
    if (error) {
      give_up(failed, "cannot make the folder {} for the job's output: {}",
              folder.parent_path().string(), error.message());
    }
  }
}

std::string Routing::fill_in(const std::string& format, const Origin& origin, int stream) const {
  const std::time_t now = std::time(nullptr);
  std::tm time{};
  localtime_r(&now, &time);
  const std::size_t digits = std::to_string(origin.job_size).size();
  return fmt::format(fmt::runtime(format), fmt::arg("rank", origin.rank),
                     fmt::arg("padded_rank", fmt::format("{:0{}}", origin.rank, digits)),
                     fmt::arg("job", origin.job), fmt::arg("job_index", origin.job - 1),
                     fmt::arg("job_name", fmt::format("{}@{}", name_of_jobs_, origin.job)),
                     fmt::arg("spawned_job", origin.job == 1 ? "" : fmt::format("{},", origin.job)),
                     fmt::arg("host", origin.host), fmt::arg("host_index", origin.host_index),
                     fmt::arg("pid", origin.pid),
                     fmt::arg("stream", stream == STDOUT_FILENO ? "stdout" : "stderr"),
                     fmt::arg("date", date(time, false)),
                     fmt::arg("numeric_date", date(time, true)),
                     fmt::arg("seconds", (Clock::now() - start_) / std::chrono::seconds(1)));
}

Route Routing::route(const Origin& origin, int stream) {
  const bool wanted = plan_.only_rank.value_or(origin.rank) == origin.rank;
  const std::string& format = plan_.files.at(stream - STDOUT_FILENO);
  if (wanted && format.empty()) {
    return {.destination = stream};
  }
  const std::string path = wanted ? fill_in(format, origin, stream) : "/dev/null";
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const bool stays_open = files_.size() < files_kept_open(limit.rlim_cur);
  return {.destination = stream,
          .file = &files_.try_emplace(path, path, stays_open).first->second,
          .copy = wanted && plan_.copy};
}

std::vector<Route> Routing::routes(const Origin& origin) {
  std::vector<Route> both = {route(origin, STDOUT_FILENO)};
  if (!plan_.merge_errors) {
    both.push_back(route(origin, STDERR_FILENO));
  }
  return both;
}

Route::Label Routing::label(const Origin& origin, int stream) const {
  if (plan_.label().empty()) {
    return nullptr;
  }
  return [this, origin, stream] { return fill_in(plan_.label(), origin, stream); };
}

void Routing::note_exit(const Origin& origin, int wait_status) {
  if (plan_.lists_exit_codes) {
    Exits& exits = exits_[{origin.job, origin.host_index}];
    exits.host = origin.host;
    exits.statuses[origin.rank] = wait_status;
  }
}

std::string Routing::exit_codes() const {
  std::string text;
  for (const auto& [place, exits] : exits_) {
    Names statuses;
    for (const auto& [rank, status] : exits.statuses) {
      statuses.push_back(std::to_string(status));
    }
    text += fmt::format("[{}] {}\n", exits.host, joined(statuses, ","));
  }
  return text.empty() ? "" : fmt::format("[mpiexec@{}] Exit codes: {}", own_host_, text);
}

}  // namespace weft::mpirun
