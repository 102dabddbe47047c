// docs/weft_ps.md has the format of the JSON, in which a field may only be added.
#include "printing.hpp"

#include <algorithm>

#include "picture/json_values.hpp"
#include "profile/findings/wording.hpp"
#include "support/text.hpp"

namespace weft::ps {
namespace {

using mpirun::json_array;
using mpirun::json_string;

constexpr int json_format_version = 1;

/// As ps has it: "04:05", "03:04:05" or "2-03:04:05".
std::string age_in_words(double age) {
  const auto seconds = static_cast<long>(age);
  const long hours = seconds / 3600;
  return (hours >= 24 ? fmt::format("{}-", hours / 24) : "") +
         (hours > 0 ? fmt::format("{:02}:", hours % 24) : "") +
         fmt::format("{:02}:{:02}", seconds / 60 % 60, seconds % 60);
}

std::string hosts_in_words(const Names& hosts) {
  return mpirun::printable(hosts.size() <= 3
                               ? joined(hosts, ",")
                               : fmt::format("{},{},+{}", hosts[0], hosts[1], hosts.size() - 2));
}

std::string command_in_words(const Reply& reply) {
  return mpirun::printable(joined(reply.answer.command, " "), 400);
}

mpirun::JsonMembers summary_of(const Reply& reply) {
  const mpirun::PsAnswer& answer = reply.answer;
  const bool answered = answer.refusal.empty();
  return {{"pid", std::to_string(reply.root)},
          {"answered", mpirun::json_flag(answered)},
          {"ranks", answered ? std::to_string(answer.census.ranks) : "null"},
          {"hosts", json_array(answer.census.hosts, json_string)},
          {"seconds", fmt::format("{:.2f}", reply.seconds)},
          {"command", json_array(answer.command, json_string)}};
}

}  // namespace

std::string list_as_text(std::span<const Reply> replies) {
  std::size_t width = std::string_view("HOSTS").size();
  for (const Reply& reply : replies) {
    width = std::max(width, hosts_in_words(reply.answer.census.hosts).size());
  }
  const auto row = [&](const auto& pid, std::string_view ranks, std::string_view hosts,
                       std::string_view age, std::string_view command) {
    return fmt::format("{:>7} {:>6}  {:<{}} {:>11}  {}\n", pid, ranks, hosts, width, age, command);
  };
  std::string text = row("PID", "RANKS", "HOSTS", "AGE", "COMMAND");
  for (const Reply& reply : replies) {
    const auto& [refusal, census, command, picture] = reply.answer;
    text +=
        row(reply.root, refusal.empty() ? std::to_string(census.ranks) : "?",
            census.hosts.empty() ? "?" : hosts_in_words(census.hosts), age_in_words(reply.seconds),
            command_in_words(reply) + (refusal.empty() ? "" : " (it " + refusal + ")"));
  }
  return text;
}

std::string list_as_json(std::span<const Reply> replies) {
  const auto one = [](const Reply& reply) { return mpirun::json_object(summary_of(reply)); };
  return mpirun::json_object({{"format_version", std::to_string(json_format_version)},
                              {"jobs", json_array(replies, one)}}) +
         "\n";
}

std::string job_as_text(const Reply& reply) {
  const mpirun::Census& census = reply.answer.census;
  return fmt::format("job {}, {} on {}, running for {}: {}\n{}", reply.root,
                     mpirun::counted(census.ranks, "rank"), hosts_in_words(census.hosts),
                     age_in_words(reply.seconds), command_in_words(reply), reply.answer.picture);
}

std::string job_as_json(const Reply& reply) {
  mpirun::JsonMembers members = summary_of(reply);
  members.insert(members.begin(), {"format_version", std::to_string(json_format_version)});
  members.push_back({"worlds", reply.answer.picture});
  return mpirun::json_object(members) + "\n";
}

}  // namespace weft::ps
